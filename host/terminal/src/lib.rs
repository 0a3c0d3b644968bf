//! Stands between a person's terminal and the terminal of an agent in a sandbox.
//!
//! The agent's output passes through `filter`, which lets it draw and do nothing else. `screen` can
//! cover that output with a `panel`, which holds a `question` or a notice. `keys` reads what the person
//! presses, and `draft` follows the prompt that they type. `relay` ties these to the `device`.
//!
//! Where no agent has the screen, a [`Keyboard`] asks with plain lines.

mod device;
mod draft;
mod filter;
mod guard;
pub mod held_log;
mod keyboard;
mod keys;
mod modes;
mod offer;
mod panel;
mod question;
mod relay;
mod screen;

use std::{io, thread};

use checkrein_model::{Answer, random_hex};
use tokio::sync::{mpsc, oneshot};

use self::device::Device;
pub use self::guard::{GUARD_ARG, guard_main};
pub use self::keyboard::Keyboard;
pub use self::offer::Offer;
pub use self::question::Question;
use self::relay::{Relay, Request};

/// A terminal's size in cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    /// Its height.
    pub rows: u16,
    /// Its width.
    pub columns: u16,
}

/// What an agent does to its terminal.
pub enum Output {
    /// It printed these bytes.
    Printed(Vec<u8>),
    /// It has been suspended, as by Ctrl-Z.
    Suspended,
}

/// What the person does to the agent's terminal.
#[derive(Debug, PartialEq)]
pub enum Input {
    /// They are about to submit this text. Its last keys come next.
    Submitted(String),
    /// Keys, pasted text, the mouse, or the terminal's replies.
    Keys(Vec<u8>),
    /// The terminal has this size. It is the first input.
    Resized(Size),
    /// They have brought the suspended agent back.
    Resumed,
}

/// The person's terminal. It is served by a thread of its own, until every clone is dropped.
#[derive(Clone)]
pub struct Terminal {
    requests: mpsc::UnboundedSender<Request>,
    mark: String,
}

impl Terminal {
    /// Opens the controlling terminal. Its settings change only while an agent or a question has it.
    pub fn open() -> io::Result<Self> {
        let (requests, received) = mpsc::unbounded_channel();
        let mark = random_hex::<2>().to_uppercase();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let context = runtime.enter();
        let relay = Device::open().and_then(|device| Relay::new(device, mark.clone()));
        drop(context);
        match relay {
            Ok(relay) => {
                thread::Builder::new().spawn(move || runtime.block_on(relay.run(received)))?
            }
            Err(error) => {
                runtime.shutdown_background();
                return Err(error);
            }
        };
        Ok(Self { requests, mark })
    }

    /// The code that each real question shows. The agent cannot learn it, and so cannot draw a copy.
    pub fn mark(&self) -> &str {
        &self.mark
    }

    /// Gives the screen and the keys to an agent, until its `output` ends. The input ends once the terminal
    /// has been restored.
    pub fn attach(&self, output: mpsc::Receiver<Output>) -> mpsc::UnboundedReceiver<Input> {
        let (input, received) = mpsc::unbounded_channel();
        _ = self.requests.send(Request::Attach(output, input));
        received
    }

    /// Puts a question to the person, after any earlier ones. Dropping the future withdraws it. Gives none
    /// if the terminal has gone.
    pub async fn ask(&self, question: Question) -> Option<Answer> {
        let (answer, answered) = oneshot::channel();
        self.requests.send(Request::Ask(question, answer)).ok()?;
        answered.await.ok()
    }

    /// Shows some text over the top of the agent's screen, for a few seconds or until a key such as Enter.
    pub fn notify(&self, text: String) {
        _ = self.requests.send(Request::Notify(text));
    }

    /// Withdraws every question, and returns once the terminal is as it was found.
    pub async fn close(&self) {
        _ = self.requests.send(Request::Close);
        self.requests.closed().await;
    }
}
