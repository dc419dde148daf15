//! The `guard!` macro.

use std::env;
use std::path::Path;

use proc_macro::{Delimiter, Literal, TokenStream, TokenTree};

use crate::host;
use crate::output::{code, compile_error, group};

pub(crate) fn guard(arguments: &TokenStream) -> TokenStream {
    // A build that is not Cargo's has no package to compare with.
    let Some(package_folder) = env::var_os("CARGO_MANIFEST_DIR").filter(|_| !host::is_editor())
    else {
        return TokenStream::new();
    };
    match spicekit_lexical::guard::check(&arguments.to_string(), package_folder.as_ref()) {
        Err(error) => compile_error(&error.to_string()),
        // A binary is rebuilt whenever one of its libraries is.
        Ok(_) if env::var_os("CARGO_BIN_NAME").is_some() => TokenStream::new(),
        Ok(files) => files.iter().filter_map(|file| track(file)).collect(),
    }
}

/// Makes a change to `file` rebuild the crate. The unused constant reaches no binary.
fn track(file: &Path) -> Option<TokenStream> {
    let path = TokenTree::from(Literal::string(file.to_str()?));
    let mut output = code("const _: &[u8] = ::core::include_bytes!");
    output.extend([group(Delimiter::Parenthesis, path.into())]);
    output.extend(code(";"));
    Some(output)
}
