//! Rust's names as C++ allows them.

/// Keywords, the macros of the usual headers that are not in capitals, and the view's own members.
const TAKEN: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t \
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit \
    continue contract_assert decltype default delete do double dynamic_cast else enum explicit export extern false \
    float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq \
    private protected public register reinterpret_cast requires return short signed sizeof static static_assert \
    static_cast struct switch template this thread_local throw true try typedef typeid typename typeof union \
    unsigned using virtual void volatile wchar_t while xor xor_eq \
    alloca assert errno isascii linux major makedev minor offsetof setjmp stderr stdin stdout toascii unix va_arg \
    va_copy va_end va_start \
    at raw size std";

/// Whether a class or a member can have this name.
pub(super) fn is_free(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        && !name.contains("__")
        && !TAKEN.split(' ').any(|taken| taken == name)
}

/// Names for fields with these paths, none of which is `class`. A plain field keeps its own name if it can.
pub(super) fn members(class: &str, paths: &[&[&str]]) -> Vec<String> {
    let mut used = std::collections::HashSet::from([class.to_owned()]);
    let mut order = Vec::from_iter(0..paths.len());
    order.sort_by_key(|&n| paths[n] != [spell(paths[n])]);
    let mut names = vec![String::new(); paths.len()];
    for n in order {
        let stem = spell(paths[n]);
        let numbered = (2..).map(|count| format!("{}_{count}", stem.trim_end_matches('_')));
        let mut candidates = [stem.clone()].into_iter().chain(numbered);
        names[n] = candidates.find(|name| used.insert(name.clone())).expect("there is no end to them");
    }
    names
}

fn spell(path: &[&str]) -> String {
    let ascii =
        |letter: char| if letter.is_ascii() { letter.to_string() } else { format!("u{:04x}", letter as u32) };
    let joined: String = path.join("_").chars().map(ascii).collect();
    let words = Vec::from_iter(joined.split('_').filter(|word| !word.is_empty())).join("_");
    let may_be_macro = words.len() > 2 && !words.contains(|letter: char| letter.is_ascii_lowercase());
    match words {
        _ if path == [joined.as_str()] && is_free(&joined) && !may_be_macro => joined,
        _ if words.is_empty() => "value".into(),
        _ if words.starts_with(|first: char| first.is_ascii_digit()) => format!("field_{words}"),
        _ if may_be_macro || !is_free(&words) => words + "_",
        _ => words,
    }
}
