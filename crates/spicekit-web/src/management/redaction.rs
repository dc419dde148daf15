//! Hides credentials in text that nobody marked as a secret.
//!
//! No URL is parsed here. A password with an unescaped `@`, `/` or `#` makes a parser fail or cut
//! in the wrong place, and such a value is just what an operator comes to look at. The rules go by
//! punctuation and by names, and hide too much when in doubt.

pub(super) const REDACTED: &str = "<redacted>";

/// A name that holds one of these anywhere is that of a credential.
const SENSITIVE_PARTS: [&str; 9] = [
    "authorization",
    "cookie",
    "credential",
    "dsn",
    "passphrase",
    "passwd",
    "password",
    "secret",
    "webhook",
];

/// These count only at the end: `api-key` and `token` are credentials, `key-size` and `max-tokens` not.
const SENSITIVE_ENDINGS: [&str; 7] = ["auth", "key", "keys", "pass", "pwd", "salt", "token"];

/// The value of the setting `key`, as far as it is safe to show.
pub(super) fn setting(key: &str, value: &str) -> String {
    let shown = without_url_credentials(value);
    match is_sensitive(key) || assigns_credential(&shown, &['=', ':']) {
        true => REDACTED.to_owned(),
        false => shown,
    }
}

/// A message, without the credentials of the URLs and connection strings in it.
pub(super) fn prose(text: &str) -> String {
    let words = text.split(' ').map(|word| {
        let shown = without_url_credentials(word);
        match assigns_credential(&shown, &['=']) {
            true => REDACTED.to_owned(),
            false => shown,
        }
    });
    words.collect::<Vec<_>>().join(" ")
}

fn is_sensitive(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    SENSITIVE_PARTS.iter().any(|part| name.contains(part))
        || SENSITIVE_ENDINGS.iter().any(|end| name.ends_with(end))
}

/// Finds the likes of `Password=x;` in a connection string, and of `"token" = "x"` in a table.
fn assigns_credential(text: &str, signs: &[char]) -> bool {
    let is_in_name = |character: char| character.is_alphanumeric() || "-_".contains(character);
    text.match_indices(signs).any(|(sign, _)| {
        let before = text[..sign].trim_end_matches([' ', '"', '\'', '\\']);
        is_sensitive(&before[before.trim_end_matches(is_in_name).len()..])
    })
}

/// Hides the user, the password and the query. The user alone may be a token.
fn without_url_credentials(text: &str) -> String {
    let Some(colon) = text.find(':') else {
        return text.to_owned();
    };
    let (scheme, rest) = match text[colon..].starts_with("://") {
        true => text.split_at(colon + "://".len()),
        false => ("", text),
    };
    let (user, place) = match rest.rsplit_once('@') {
        // Either the password holds a `?` or the query an `@`, so no part is known to be safe.
        Some((user, _)) if user.contains('?') => return format!("{scheme}{REDACTED}"),
        Some((_, place)) => (format!("{REDACTED}@"), place),
        None => (String::new(), rest),
    };
    match place.split_once('?') {
        Some((place, _)) if text.contains("://") => format!("{scheme}{user}{place}?{REDACTED}"),
        _ => format!("{scheme}{user}{place}"),
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;

    #[test]
    fn values_lose_their_credentials() {
        let values = [
            "postgres://shop:hunter2@db:5432/shop",
            "postgres://shop:hun@ter/2# é@db/shop",
            "postgres://shop:hun?ter2@db/shop",
            "postgres://db/shop?sslmode=require&password=hunter2",
            "redis://:hunter2@cache",
            "https://hunter2@git.example/shop",
            "https://files.example/a?by=a@b.example&sig=hunter2",
            "jdbc:postgresql://db/shop?user=shop&pw=hunter2",
            "shop:hunter2@tcp(db:3306)/shop",
            r#"["amqp://a:hunter2@one", "amqp://b:hunter2@two"]"#,
            "host=db password = hunter2",
            "Server=db;Pwd=hunter2;",
            r#"{"X-Api-Key" = "hunter2"}"#,
            r#"{"client_secret":"hunter2"}"#,
            "sqlite://données/shop.db",
            "orders@shop.example",
            "[::1]:8080",
            "Note: why not?",
        ];
        let shown = values.map(|value| setting("shop.value", value) + "\n");
        expect![[r#"
            postgres://<redacted>@db:5432/shop
            postgres://<redacted>@db/shop
            postgres://<redacted>
            postgres://db/shop?<redacted>
            redis://<redacted>@cache
            https://<redacted>@git.example/shop
            https://<redacted>
            jdbc:postgresql://db/shop?<redacted>
            <redacted>@tcp(db:3306)/shop
            ["amqp://<redacted>@two"]
            <redacted>
            <redacted>
            <redacted>
            <redacted>
            sqlite://données/shop.db
            orders@shop.example
            [::1]:8080
            Note: why not?
        "#]]
        .assert_eq(&shown.concat());
    }

    #[test]
    fn a_key_that_names_a_credential_hides_its_value() {
        let keys = [
            "mail.password",
            "payments.api-key",
            "chat.webhook-url",
            "git.token",
            "model.max-tokens",
            "cache.key-size",
        ];
        assert_eq!(
            keys.map(|key| setting(key, "7")),
            [REDACTED, REDACTED, REDACTED, REDACTED, "7", "7"]
        );
    }

    #[test]
    fn a_message_keeps_its_other_words() {
        assert_eq!(
            prose("bad token: no redis://:hunter2@cache with password=hunter2 here"),
            "bad token: no redis://<redacted>@cache with <redacted> here"
        );
    }
}
