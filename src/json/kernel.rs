pub fn unescape(_: &str) -> String {
    todo!()
}
pub fn unescape_in<'a>(_: &str, _: &'a super::Arena) -> &'a str {
    todo!()
}
