use spicekit_lexical::Placements;

/// Each `yes` is where the span of a visible annotation can start, and each `no` is not.
const SOURCE: &str = "\u{feff}#[yes] /* é */ #[cfg_attr(unix, yes)] #[derive(no)] struct Item(#[no] u8);\r
    const LESS: bool = 1 < 2; static S: S = S { a: 1 }; use a::{b, c};
    #[cfg_attr(test, yes)] fn Item<const N: usize = { 1 }>() -> ty! {} where F: Fn() -> A { #[no] fn Item() {} }
    impl !Send for ! {} extern \"C\" { fn f(); } unsafe extern \"C\" fn g() {} union U { a: u8 }
    pub(crate) mod m { #[async_trait] unsafe impl<T> A for B<{ 2 }> { /** Doc. */ #[yes] fn Item() {} } }
    pub trait T { #[yes] fn Item(); }
    macro_rules! m { () => { #[no] struct Item; } } m!(#[no] struct Item;); ::a::m! { #[no] struct Item; }
    const _: () = { #[no] struct Item; };
    #[no] #[yes] struct Renamed;
    #[wrapper] impl A { #[yes] fn renamed() {} }
    no!();";

#[test]
fn only_the_attributes_of_items_are_visible() {
    let placements = Placements::new(SOURCE.to_owned());
    for (word, expected) in [("yes", true), ("no", false)] {
        for (offset, _) in SOURCE.match_indices(word) {
            assert_eq!(
                placements.is_on_item(offset, Some("Item")),
                expected,
                "{}",
                &SOURCE[offset..]
            );
        }
    }
}

#[test]
fn positions_count_characters_after_the_byte_order_mark() {
    let placements = Placements::new("\u{feff}é#\r\n #".to_owned());
    let offsets = [(1, 2), (2, 2), (0, 1), (1, 0), (3, 1), (2, 3)]
        .map(|(line, column)| placements.offset(line, column));
    assert_eq!(offsets, [Some(5), Some(9), None, None, None, None]);
}
