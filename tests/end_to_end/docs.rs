//! The manual's examples, run as they are written.

use std::fs;

use serde_json::Value;

use crate::harness::{Site, finish, repository};

const REFERENCE: &str = "docs/builtins.md";

/// The fenced blocks of a page, each with its language.
fn blocks(text: &str) -> Vec<(&str, &str)> {
    text.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()).collect()
}

fn site_with_examples(config: &str) -> Site {
    let site = Site::new(config);
    site.write("fixtures/a", "");
    for file in ["replies.yaml", "protected_files.wasm"] {
        site.write(file, fs::read(repository("examples/quickstart").join(file)).unwrap());
    }
    site
}

#[track_caller]
fn assert_loads(site: &Site, example: &str) {
    let ran = site.invoke("check", &[], "");
    assert_eq!(ran.status, Some(0), "{example}\n{}", ran.stderr);
}

/// A YAML block is a configuration, unless it is headed `# replies.yaml`. Two JSON blocks in a row
/// that start with an event are `eval`'s input and output under the page's last configuration.
#[test]
fn every_example_in_the_manual_works() {
    let pages = fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let (mut loaded, mut evaluated) = (0, 0);
    for page in pages.chain([repository("README.md")]).filter(|page| !page.ends_with(REFERENCE)) {
        let text = fs::read_to_string(&page).unwrap();
        let (blocks, mut site) = (blocks(&text), Site::new(""));
        for (index, (language, block)) in blocks.iter().enumerate() {
            if *language == "yaml" {
                if block.starts_with("# replies.yaml") {
                    site.write("replies.yaml", block);
                } else {
                    site = site_with_examples(block);
                }
                assert_loads(&site, block);
                loaded += 1;
            } else if *language == "json" && block.contains("\"event\"") {
                assert_eq!(
                    site.invoke("eval", &[], block).lines(),
                    lines(blocks[index + 1].1),
                    "{}",
                    page.display()
                );
                evaluated += 1;
            }
        }
    }
    assert!(loaded > 0 && evaluated > 0);
}

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn the_reference_is_what_the_components_say() {
    let generated =
        finish(&mut Site::new("").checkrein(&["policy", "list", "--markdown"]), "").stdout;
    let committed = fs::read_to_string(repository(REFERENCE)).unwrap();
    assert!(
        generated == committed,
        "run `cargo run --bin checkrein -- policy list --markdown > {REFERENCE}`"
    );
}

#[test]
fn every_builtin_with_parameters_has_an_example_that_loads() {
    let listed =
        finish(&mut Site::new("").checkrein(&["policy", "list", "--json"]), "").lines().remove(0);
    for handler in listed["data"].as_array().unwrap() {
        let examples = blocks(handler["description"].as_str().unwrap());
        let examples: Vec<&str> = examples
            .into_iter()
            .filter(|(language, _)| *language == "yaml")
            .map(|(_, block)| block)
            .collect();
        let has_parameters =
            handler["params_schema"]["properties"].as_object().is_some_and(|keys| !keys.is_empty());
        assert_eq!(!examples.is_empty(), has_parameters, "{}", handler["handler"]);
        for example in examples {
            let params: String = example.lines().map(|line| format!("      {line}\n")).collect();
            let config = format!(
                "policies:\n  p:\n    handler: {}\n    grants: {{llm: true}}\n    factory_params:\n{params}",
                handler["handler"]
            );
            assert_loads(&Site::new(&config), &config);
        }
    }
}
