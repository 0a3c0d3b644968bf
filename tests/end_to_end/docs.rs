//! The configurations in the manual.

use std::fs;

use crate::harness::{Site, repository};

/// A YAML block is a configuration unless its first line says what other file it is.
#[test]
fn every_configuration_in_the_manual_loads() {
    let pages = fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut checked = 0;
    for page in pages.chain([repository("README.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        let blocks = text.split("```yaml\n").skip(1).map(|rest| rest.split("```").next().unwrap());
        for block in blocks.filter(|block| !block.lines().next().unwrap().ends_with(".yaml")) {
            let site = Site::new(block);
            for file in ["replies.yaml", "protected_files.wasm"] {
                site.write(file, fs::read(repository("examples/quickstart").join(file)).unwrap());
            }
            let ran = site.invoke("check", &[], "");
            assert_eq!(ran.status, Some(0), "{}:\n{block}\n{}", page.display(), ran.stderr);
            checked += 1;
        }
    }
    assert!(checked > 3);
}
