//! The binary on a pseudo-terminal, with a keyboard and a screen.

use std::io::{Read, Write};
use std::process::{Child, Command};

use super::harness::{BINARY, Site};

/// `checkrein` on a pseudo-terminal.
pub struct Terminal(Child);

impl Terminal {
    pub fn command(site: &Site, args: &str) -> Command {
        let mut command = site.program("script");
        command
            .args(["-qec", &format!("exec '{BINARY}' {args}"), "/dev/null"])
            .env("NO_COLOR", "1");
        command
    }

    pub fn spawn(mut command: Command) -> Self {
        Self(command.spawn().unwrap())
    }

    pub fn start(site: &Site, args: &str) -> Self {
        Self::spawn(Self::command(site, &format!("run -c ../c.yaml --write {args} go")))
    }

    /// All that is shown up to these words.
    pub fn until(&mut self, words: &str) -> String {
        let (mut screen, mut byte) = (Vec::new(), [0]);
        while !screen.ends_with(words.as_bytes()) {
            let count = self.0.stdout.as_mut().unwrap().read(&mut byte).unwrap();
            assert_eq!(count, 1, "no {words:?} in {}", String::from_utf8_lossy(&screen));
            screen.push(byte[0]);
        }
        String::from_utf8(screen).unwrap().replace("\r\n", "\n")
    }

    pub fn press(&mut self, keys: &str) {
        self.0.stdin.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
    }

    pub fn status(mut self) -> Option<i32> {
        self.until("\nsession ");
        self.exit()
    }

    pub fn exit(mut self) -> Option<i32> {
        let _keyboard = self.0.stdin.take();
        self.0.wait().unwrap().code()
    }
}
