//! The Rust SDK is copied into authors' projects, so its test kit has a `normalise` of its own.

#[path = "../../../../policies/sdk/src/path/normalise.rs"]
mod sdk;

#[test]
fn the_sdk_resolves_paths_as_the_host_does() {
    let parts = ["", ".", "..", "~", "a"];
    let longer = |path: &String| parts.map(|part| format!("{path}/{part}"));
    let mut paths = Vec::from(parts.map(String::from));
    for _ in 0..4 {
        for path in &paths {
            for folder in [None, Some("/"), Some("/w"), Some("."), Some("w"), Some("~")] {
                let expected = checkrein_shell::normalise(path, folder);
                assert_eq!(sdk::normalise(path, folder), expected, "{path} in {folder:?}");
            }
        }
        paths = paths.iter().flat_map(longer).collect();
    }
}
