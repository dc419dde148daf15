//! The page: markup, style, scripts and data in one file.
//!
//! The application's text is only ever in one block of JSON, from which the script makes text
//! nodes. The policy allows our script and style by their digests, and nothing else.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sha2::{Digest, Sha256};

use super::picture::Picture;

const STYLE: &str = include_str!("page/style.css");
const LAYOUT: &str = concat!(
    include_str!("page/vendor/dagre.min.js.LEGAL.txt"),
    "\n",
    include_str!("page/vendor/dagre.min.js"),
);
const SCRIPT: &str = concat!(
    "'use strict';\n",
    include_str!("page/elements.js"),
    include_str!("page/picture.js"),
    include_str!("page/scenes.js"),
    include_str!("page/layout.js"),
    include_str!("page/canvas.js"),
    include_str!("page/details.js"),
    include_str!("page/search.js"),
    include_str!("page/main.js"),
);

pub(super) fn render(picture: &Picture) -> anyhow::Result<String> {
    // Without `<`, no text can end the block or open a comment in it.
    let data = serde_json::to_string(picture)?.replace('<', "\\u003c");
    let [style, layout, script] =
        [STYLE, LAYOUT, SCRIPT].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    let policy = format!(
        "default-src 'none'; style-src 'sha256-{style}'; \
         script-src 'sha256-{layout}' 'sha256-{script}'; base-uri 'none'; form-action 'none'; \
         require-trusted-types-for 'script'"
    );
    Ok(format!(
        include_str!("page/page.html"),
        policy = policy,
        style = STYLE,
        data = data,
        layout = LAYOUT,
        script = SCRIPT,
    ))
}
