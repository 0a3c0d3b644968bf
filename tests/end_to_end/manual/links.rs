//! The links between the manual's pages.

use std::fs;
use std::path::Path;

use crate::support::harness::repository;
use crate::support::pages;

/// A page's text outside its fenced blocks.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

fn has_anchor(page: &Path, anchor: &str) -> bool {
    let is_kept = |letter: &char| letter.is_alphanumeric() || "_- ".contains(*letter);
    prose(page).lines().filter(|line| line.starts_with('#')).any(|heading| {
        let words: String = heading.to_lowercase().chars().filter(is_kept).collect();
        words.trim().replace(' ', "-") == anchor
    })
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in pages::all() {
        let text = prose(&page);
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !target.exists() || !(anchor.is_empty() || has_anchor(&target, anchor)) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_leads_to_every_page() {
    let (top, readme) = (repository(""), prose(&repository("README.md")));
    for page in pages::all().iter().filter(|page| !page.ends_with("README.md")) {
        let link = format!("]({})", page.strip_prefix(&top).unwrap().display());
        assert!(readme.contains(&link), "{link}");
    }
}
