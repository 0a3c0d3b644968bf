//! Google Drive and its editors.

mod access;
mod file_id;

use checkrein_sdk::prelude::*;

use self::access::Access;
use crate::created;
use crate::service::{Tool, UNKNOWN_TOOL, all_among, unless, usual_prefixes};

/// Limits which files of Google Drive, Docs, Sheets and Slides the agent reads, creates, comments
/// on and changes.
///
/// It judges the tools whose names start with `drive_`, `docs_`, `sheets_` or `slides_`, and denies
/// those that it does not know, such as the ones that share a file. A call's files are its
/// arguments `file_id`, `document_id`, `spreadsheet_id` and `presentation_id`. There and in the
/// lists, a file is an id or an address. To pass by a list, a call must name a file, and each one
/// that it names must be listed.
///
/// - Reading, searching and exporting need `read_all` or `read_files`.
/// - Creating needs `allow_create`.
/// - Commenting needs `comment_files`, or a file that the session created.
/// - Changing, copying and deleting need `write_files`, or a file that the session created.
///
/// A file counts as created once its id has come back in the JSON result of a creating tool. The
/// latest 2,000 ids are kept.
///
/// Once any session of the tree has read one of `confidential_files`, creating, commenting or
/// changing outside that list gets `write_down_action`. That never softens a denial, and listing a
/// file as confidential grants nothing. A search that names no file does not count as such a read.
///
/// ```yaml
/// allow_create: true
/// write_files: ["https://docs.google.com/document/d/1Roadmap/edit"]
/// confidential_files: [1Payroll]
/// write_down_action: ASK
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Drive {
    /// Whether every file may be read.
    read_all: bool,
    /// Whether files may be created.
    allow_create: bool,
    /// The files that may be read when `read_all` is false.
    read_files: Option<Vec<String>>,
    /// The files that may be changed, copied or deleted.
    write_files: Option<Vec<String>>,
    /// The files that may be commented on.
    comment_files: Option<Vec<String>>,
    /// The files whose content must not flow into others.
    confidential_files: Option<Vec<String>>,
    /// What a write outside the confidential files gets after one was read: `DENY` or `ASK`, in any
    /// letter case.
    #[schemars(extend("x-choices" = ["DENY", "ASK"]))]
    write_down_action: String,
    /// What the agent puts before the server's tool names. A name with no prefix matches too.
    tool_prefixes: Option<Vec<String>>,
    /// Your own words, put before the reason of each denial.
    deny_reason: Option<String>,
}

impl Default for Drive {
    fn default() -> Self {
        Self {
            read_all: true,
            allow_create: false,
            read_files: None,
            write_files: None,
            comment_files: None,
            confidential_files: None,
            write_down_action: "DENY".into(),
            tool_prefixes: usual_prefixes(),
            deny_reason: None,
        }
    }
}

const FAMILIES: &[&str] = &["drive_", "docs_", "sheets_", "slides_"];
const TARGET_KEYS: &[&str] = &["file_id", "document_id", "spreadsheet_id", "presentation_id"];
const RESULT_KEYS: &[&str] = &["id", "fileId", "documentId", "spreadsheetId", "presentationId"];

/// Shared by the tree, since a session can tell its parent or child what it has read.
const READ_CONFIDENTIAL: State<bool> = State::new(Scope::Tree, "read_confidential");

impl Policy for Drive {
    const NAME: &str = "google.gdrive_policy";
    const PHASES: &[Phase] = &[Phase::ToolCall, Phase::ToolResult];
    const REUSABLE: bool = true;
    const LISTS: &[&str] =
        &["read_files", "write_files", "comment_files", "confidential_files", "tool_prefixes"];
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn check(&self) -> Result<()> {
        if self.write_down_is("DENY") || self.write_down_is("ASK") {
            return Ok(());
        }
        Err(format!("write_down_action is `{}`, but must be DENY or ASK", self.write_down_action)
            .into())
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let Some(tool) = Tool::of(event, &self.tool_prefixes, FAMILIES) else {
            return Ok(Verdict::Abstain);
        };
        let access = Access::of(&tool.name);
        let files: Vec<String> =
            tool.targets(TARGET_KEYS)?.iter().map(|file| file_id::of(file)).collect();
        if event.phase() == Phase::ToolResult {
            self.note_result(event, access, &files)?;
            return Ok(Verdict::Abstain);
        }

        let mut objection = self.objection(access, &files)?;
        if objection.is_none() && self.writes_down(access, &files)? {
            if self.write_down_is("ASK") {
                return Ok(Verdict::ask(format!(
                    "A confidential file has been read, and {} could carry its content elsewhere.",
                    tool.name
                )));
            }
            objection = Some(
                "A confidential file has been read, and its content must not reach other files. \
                 Write only to confidential files, or give the text to the user.",
            );
        }
        Ok(tool.verdict(objection, &self.deny_reason))
    }
}

impl Drive {
    fn objection(&self, access: Access, files: &[String]) -> Result<Option<&'static str>> {
        let listed_or_created =
            |list| created::ids().map(|created| all_among(files, &[ids(list), created].concat()));
        Ok(match access {
            Access::Read => unless(
                self.read_all || all_among(files, &ids(&self.read_files)),
                "Only listed files may be read. Name one of them, or ask the user for the content.",
            ),
            Access::Create => unless(
                self.allow_create,
                "Creating files is not allowed. Give the content to the user instead.",
            ),
            Access::Comment => unless(
                listed_or_created(&self.comment_files)?,
                "Only listed files and those that this session created may be commented on. \
                 Name one of them, or give the comment to the user.",
            ),
            Access::Write => unless(
                listed_or_created(&self.write_files)?,
                "Only listed files and those that this session created may be changed. \
                 Name one of them, or describe the change to the user.",
            ),
            Access::Unknown => Some(UNKNOWN_TOOL),
        })
    }

    fn writes_down(&self, access: Access, files: &[String]) -> Result<bool> {
        let leaves_the_circle = match access {
            Access::Read => false,
            // A new file is not confidential, whichever file the arguments name.
            Access::Create => true,
            _ => !all_among(files, &ids(&self.confidential_files)),
        };
        Ok(leaves_the_circle && READ_CONFIDENTIAL.get()?)
    }

    fn note_result(&self, result: &Event, access: Access, files: &[String]) -> Result<()> {
        let is_confidential = |file| ids(&self.confidential_files).contains(file);
        match access {
            Access::Create => created::remember(result, &[RESULT_KEYS, TARGET_KEYS].concat()),
            Access::Read if files.iter().any(is_confidential) => READ_CONFIDENTIAL.set(&true),
            _ => Ok(()),
        }
    }

    fn write_down_is(&self, action: &str) -> bool {
        self.write_down_action.eq_ignore_ascii_case(action)
    }
}

fn ids(list: &Option<Vec<String>>) -> Vec<String> {
    list.iter().flatten().map(|file| file_id::of(file)).collect()
}
