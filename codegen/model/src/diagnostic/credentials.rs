//! Keeps the credentials of URLs out of findings, which quote the lines that they are about.

/// With a star for each byte of a URL's user, password and query, so that positions stay as they are.
pub fn masked(text: impl Into<String>) -> String {
    let (mut text, mut from) = (text.into(), 0);
    while let Some(start) = text[from..].find("://").map(|at| from + at + 3) {
        let url = text[start..].split(char::is_whitespace).next().unwrap_or_default();
        let url = url.trim_end_matches([',', '}', ']', '`', '"', '\'']);
        let user = url.rfind('@').map(|at| start..start + at);
        let query = url.find('?').map(|at| start + at + 1..start + url.len());
        from = start + url.len();
        for secret in user.into_iter().chain(query) {
            text.replace_range(secret.clone(), &"*".repeat(secret.len()));
        }
    }
    text
}

#[test]
fn only_credentials_are_masked() {
    for (text, shown) in [
        ("{git: https://me:p/@é@h/a.git, ref: b@c}", "{git: https://********@h/a.git, ref: b@c}"),
        ("`https://h/a?token=x` ssh://git@h", "`https://h/a?*******` ssh://***@h"),
        ("https://h/a.git of `item@1` ://", "https://h/a.git of `item@1` ://"),
    ] {
        assert_eq!(masked(text), shown);
    }
}
