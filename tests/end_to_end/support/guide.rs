//! Follows a page of the manual, as its reader would.
//!
//! A `sh` block is run, and must succeed. A `text` block after it shows parts of what it printed, with `…` for what is
//! left out. A block whose first line is a comment with a file's name is saved under that name.

use std::collections::VecDeque;
use std::fs;
use std::path::Path;
use std::process::{Child, Command};

use super::harness::{BINARY, Ran, Site, assert_in_order, finish, repository};
use super::pages::{blocks, file_name};
use super::screen::Screen;
use super::server::Server;

pub struct Guide {
    pub site: Site,
    /// The blocks that have not been followed yet, each with its language.
    blocks: VecDeque<(String, String)>,
}

impl Guide {
    /// The reader starts in the site's workspace, with `checkrein` on `PATH`.
    pub fn open(page: &str) -> Self {
        let mut guide = Self { site: Site::new(""), blocks: VecDeque::new() };
        let folder = Path::new(BINARY).parent().unwrap();
        guide.site.write(
            "shell-state",
            format!("PATH={folder:?}:$PATH; unset CHECKREIN_WEAKEST_SANDBOX\n"),
        );
        guide.turn_to(page);
        guide
    }

    /// Goes on with another page, in the same shell.
    pub fn turn_to(&mut self, page: &str) {
        let text = fs::read_to_string(repository(page)).unwrap();
        self.blocks = blocks(&text)
            .into_iter()
            .map(|(language, text)| (language.into(), text.into()))
            .collect();
    }

    /// Fills in what the page leaves to its reader, such as an address.
    #[track_caller]
    pub fn replace(&mut self, shown: &str, own: &str) {
        assert!(
            self.blocks.iter().any(|(_, text)| text.contains(shown)),
            "the page has no {shown}"
        );
        self.blocks.iter_mut().for_each(|(_, text)| *text = text.replace(shown, own));
    }

    /// Runs commands of the reader's own. The folder and the variables that they leave hold for later ones.
    pub fn run(&self, script: &str) -> Ran {
        let keep = format!(
            "{{ export -p; printf 'cd %q\\n' \"$PWD\"; }} > {:?}",
            self.site.path("shell-state")
        );
        finish(&mut self.shell(self.site.program("bash"), &format!("{script}\n{keep}")), "")
    }

    /// Follows the page up to the block that has these words.
    #[track_caller]
    pub fn follow_until(&mut self, words: &str) {
        while !self
            .blocks
            .front()
            .unwrap_or_else(|| panic!("the page has no {words}"))
            .1
            .contains(words)
        {
            self.follow_one();
        }
    }

    #[track_caller]
    pub fn follow_to_end(&mut self) {
        while !self.blocks.is_empty() {
            self.follow_one();
        }
    }

    /// Follows the page up to these words, and starts their block in a terminal.
    #[track_caller]
    pub fn in_terminal(&mut self, words: &str) -> Screen {
        let script = self.take(words);
        Screen::spawn(self.shell(Screen::program(&self.site, "bash"), &script))
    }

    /// Follows the page up to these words, and leaves their block running.
    #[track_caller]
    pub fn in_background(&mut self, words: &str) -> Child {
        let script = self.take(words);
        self.shell(self.site.program("bash"), &script).spawn().unwrap()
    }

    /// Follows the page up to its server, which gets a free port in the place of the usual one.
    #[track_caller]
    pub fn serve(&mut self) -> Server {
        let script = format!("exec {} --listen 127.0.0.1:0", self.take("checkrein serve").trim());
        let server = Server::spawn(&mut self.shell(self.site.program("bash"), &script));
        self.replace("http://127.0.0.1:6767", &server.url);
        server
    }

    /// Checks what was printed against the next block, if that shows any output.
    #[track_caller]
    pub fn compare(&mut self, printed: &str) {
        if let Some((_, shown)) = self.blocks.pop_front_if(|(language, _)| language == "text") {
            assert_in_order(printed, shown.replace('…', " ").split_whitespace());
        }
    }

    #[track_caller]
    fn take(&mut self, words: &str) -> String {
        self.follow_until(words);
        self.blocks.pop_front().unwrap().1
    }

    #[track_caller]
    fn follow_one(&mut self) {
        let (language, text) = self.blocks.pop_front().unwrap();
        match (language.as_str(), file_name(&text)) {
            ("sh", _) => {
                let ran = self.run(&format!("exec 2>&1\n{text}"));
                assert_eq!(ran.status, Some(0), "{text}\n{}", ran.stdout);
                self.compare(&ran.stdout);
            }
            (_, Some(name)) => {
                let save = format!("mkdir -p $(dirname {name}); cat > {name}");
                finish(&mut self.shell(self.site.program("bash"), &save), &text).said("");
            }
            // A part of a configuration, which the test of every page loads.
            ("yaml", None) => {}
            _ => panic!("nothing runs or checks this block:\n{text}"),
        }
    }

    fn shell(&self, mut bash: Command, script: &str) -> Command {
        bash.args(["-ec", &format!(". {:?}\n{script}", self.site.path("shell-state"))]);
        bash
    }
}
