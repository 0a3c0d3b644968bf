//! The terminal's thread: it decides who has the screen and the keys.

use std::collections::VecDeque;
use std::future::pending;
use std::io;
use std::time::Duration;

use checkrein_model::Answer;
use rustix::process::{Signal, kill_current_process_group};
use tokio::signal::unix::{self, SignalKind, signal};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep_until};

use crate::device::Device;
use crate::draft::Draft;
use crate::keys::{Key, KeyReader};
use crate::panel::{PLAIN, bar, rows};
use crate::question::OpenQuestion;
use crate::screen::Screen;
use crate::{Input, Output, Question};

/// A question waits until the person has not typed for this long, so that it takes none of their keys.
const TYPING_PAUSE: Duration = Duration::from_millis(700);
/// The agent may write to the clipboard for this long after a key or a click.
const COPY_TIME: Duration = Duration::from_secs(2);
const NOTICE_TIME: Duration = Duration::from_secs(8);
const STOP_TIME: Duration = Duration::from_secs(1);
const MOST_NOTICES: usize = 3;
const MOST_NOTICE_ROWS: usize = 3;

pub enum Request {
    Attach(mpsc::Receiver<Output>, mpsc::UnboundedSender<Input>),
    Ask(Question, oneshot::Sender<Answer>),
    Notify(String),
    Close,
}

pub struct Relay {
    device: Device,
    screen: Screen,
    mark: String,
    resizes: unix::Signal,
    keys: KeyReader,
    draft: Draft,
    /// The last key or click that the agent got, and when.
    last_key: Option<(Key, Instant)>,
    /// When a question was last answered with a letter.
    answered: Option<Instant>,
    output: Option<mpsc::Receiver<Output>>,
    input: Option<mpsc::UnboundedSender<Input>>,
    open: Option<(OpenQuestion, oneshot::Sender<Answer>)>,
    waiting: VecDeque<(Question, oneshot::Sender<Answer>)>,
    notices: VecDeque<String>,
    /// When the notices leave the screen, if they are on it.
    notices_end: Option<Instant>,
}

impl Relay {
    pub fn new(device: Device, mark: String) -> io::Result<Self> {
        Ok(Self {
            screen: Screen::new(device.size()),
            device,
            mark,
            resizes: signal(SignalKind::window_change())?,
            keys: KeyReader::default(),
            draft: Draft::default(),
            last_key: None,
            answered: None,
            output: None,
            input: None,
            open: None,
            waiting: VecDeque::new(),
            notices: VecDeque::new(),
            notices_end: None,
        })
    }

    /// An error means that the terminal has gone, which the agent's input and each question then show by ending.
    pub async fn run(mut self, mut requests: mpsc::UnboundedReceiver<Request>) {
        while let Ok(true) = self.step(&mut requests).await {}
        _ = self.leave().await;
        // Before `requests`, whose end tells `Terminal::close` that the terminal is as it was found.
        drop(self);
    }

    /// Handles one thing that has happened. Returns whether to go on.
    async fn step(&mut self, requests: &mut mpsc::UnboundedReceiver<Request>) -> io::Result<bool> {
        let (due, has_room, is_raw) =
            (self.next_change(), self.screen.has_room(), self.device.is_raw());
        let must_draw = tokio::select! {
            biased;
            bytes = self.device.read(), if is_raw => self.read_keys(&bytes?),
            request = requests.recv() => match request {
                None | Some(Request::Close) => return Ok(false),
                Some(request) => self.accept(request)?,
            },
            _ = self.resizes.recv() => true,
            () = when(self.open.as_mut().map(|(_, answer)| answer.closed())) => self.open.take().is_some(),
            () = when(due.map(sleep_until)) => true,
            output = when(self.output.as_mut().filter(|_| has_room).map(mpsc::Receiver::recv)) => self.show(output).await?,
        };
        if must_draw {
            self.draw().await?;
        }
        if self.device.is_raw() {
            self.device.set_reset(&self.screen.reset());
        }
        Ok(true)
    }

    fn accept(&mut self, request: Request) -> io::Result<bool> {
        match request {
            Request::Attach(output, input) => {
                self.device.make_raw()?;
                self.screen = Screen::new(self.device.size());
                (self.output, self.input) = (Some(output), Some(input));
                self.send(Input::Resized(self.device.size()));
            }
            Request::Ask(question, answer) => self.waiting.push_back((question, answer)),
            Request::Notify(text) => {
                self.notices.push_back(text);
                self.notices.drain(..self.notices.len().saturating_sub(MOST_NOTICES));
                self.notices_end = self.notices_end.map(|_| Instant::now() + NOTICE_TIME);
            }
            Request::Close => {}
        }
        Ok(true)
    }

    /// Returns whether a panel must be drawn again.
    async fn show(&mut self, output: Option<Output>) -> io::Result<bool> {
        match output {
            Some(Output::Printed(bytes)) => {
                let may_copy = self.open.is_none()
                    && self.last_key.is_some_and(|(_, at)| at.elapsed() < COPY_TIME);
                let filtered = self.screen.take(&bytes, may_copy);
                self.device.write(&filtered.text)?;
                if !filtered.replies.is_empty() {
                    self.send(Input::Keys(filtered.replies.into()));
                }
                return Ok(self.notices_end.is_some());
            }
            // The person could take the shell's prompt for the question's, and type their answer there.
            Some(Output::Suspended) if self.open.is_some() => self.send(Input::Resumed),
            Some(Output::Suspended) => {
                self.leave().await?;
                // The stop may reach this thread late, so it waits to be continued. With no shell to do that, no stop comes.
                let mut continued = signal(SignalKind::from_raw(Signal::CONT.as_raw()))?;
                kill_current_process_group(Signal::TSTP)?;
                _ = tokio::time::timeout(STOP_TIME, continued.recv()).await;
                self.device.make_raw()?;
                self.device.write(&self.screen.again())?;
                self.send(Input::Resumed);
            }
            None => {
                (self.open, self.output) = (None, None);
                self.leave().await?;
                (self.screen, self.input) = (Screen::new(self.device.size()), None);
            }
        }
        Ok(true)
    }

    /// Returns whether a panel must be drawn again.
    fn read_keys(&mut self, bytes: &[u8]) -> bool {
        let (mut passed, mut must_draw) = (Vec::new(), false);
        for (key, bytes) in self.keys.read(bytes) {
            let is_pressed = !matches!(key, Key::Report | Key::Motion);
            if let Some((question, _)) = self.open.as_mut().filter(|_| key != Key::Report) {
                must_draw |= is_pressed;
                let Some(answer) = question.press(key) else { continue };
                self.open.take().map(|(_, reply)| reply.send(answer));
                self.answered = matches!(key, Key::Text(_)).then(Instant::now);
                // These two keys also mean that the agent is to stop.
                if !matches!(key, Key::Escape | Key::Control('c')) {
                    continue;
                }
            } else if is_pressed {
                // Many people press Enter after an answer, which would submit their draft.
                if self
                    .answered
                    .take()
                    .is_some_and(|at| key == Key::Enter && at.elapsed() < TYPING_PAUSE)
                {
                    continue;
                }
                self.last_key = Some((key, Instant::now()));
                // Someone who is typing must still get to read a notice.
                if matches!(key, Key::Enter | Key::Escape | Key::Control(_))
                    && self.notices_end.take().is_some()
                {
                    self.notices.clear();
                    must_draw = true;
                }
                self.draft
                    .press(key)
                    .into_iter()
                    .for_each(|text| self.send(Input::Submitted(text)));
            }
            passed.extend(bytes);
        }
        if !passed.is_empty() {
            self.send(Input::Keys(passed));
        }
        must_draw
    }

    /// When something will change with no one's doing.
    fn next_change(&self) -> Option<Instant> {
        match &self.open {
            Some((question, _)) => question.counts_from,
            None if !self.waiting.is_empty() => {
                Some(self.typing_ends().unwrap_or_else(Instant::now))
            }
            None => self.notices_end,
        }
    }

    fn typing_ends(&self) -> Option<Instant> {
        let (_, at) = self.last_key.filter(|(key, _)| *key != Key::Enter)?;
        Some(at + TYPING_PAUSE).filter(|end| *end > Instant::now())
    }

    /// Puts on the screen whatever should be there now: a question, else notices, else only the agent.
    async fn draw(&mut self) -> io::Result<()> {
        let (size, now) = (self.device.size(), Instant::now());
        self.waiting.retain(|(_, answer)| !answer.is_closed());
        if self.open.is_none()
            && self.typing_ends().is_none()
            && let Some((question, answer)) = self.waiting.pop_front()
        {
            self.device.make_raw()?;
            self.device.write("\x07")?;
            (self.open, self.notices_end) =
                (Some((OpenQuestion::new(question, size), answer)), None);
        }
        if let Some((question, _)) = &mut self.open {
            question.counts_from.take_if(|moment| *moment <= now);
            let panel = question.rows(size, &self.mark, self.waiting.len());
            return self.device.write(&self.screen.question(&panel, size));
        }
        if self.output.is_none() {
            return self.leave().await;
        }
        // The agent learns of a new size only when it has the screen, since it then asks where the cursor is.
        let is_resized = self.screen.resize(size);
        if self.notices_end.take_if(|end| *end <= now || is_resized).is_some() {
            self.notices.clear();
        }
        let text = if self.notices.is_empty() {
            self.screen.uncover()
        } else {
            self.notices_end.get_or_insert(now + NOTICE_TIME);
            let lines = self.notices.iter().flat_map(|text| {
                rows(text, PLAIN, size.columns).into_iter().take(MOST_NOTICE_ROWS)
            });
            let top = bar(&format!("Checkrein · {}", self.mark), size.columns);
            let panel = [top]
                .into_iter()
                .chain(lines)
                .chain([bar("", size.columns)])
                .take(size.rows.into());
            self.screen.notice(&Vec::from_iter(panel))
        };
        self.device.write(&text)?;
        if is_resized {
            self.send(Input::Resized(size));
        }
        Ok(())
    }

    /// Gives the terminal back, with all that the agent has printed.
    async fn leave(&mut self) -> io::Result<()> {
        self.notices_end.take().inspect(|_| self.notices.clear());
        let last = self.screen.uncover() + &self.screen.reset();
        self.device.restore(&last).await
    }

    fn send(&self, input: Input) {
        self.input.as_ref().map(|agent| agent.send(input));
    }
}

/// The future's result, or never if there is none.
async fn when<F: Future>(future: Option<F>) -> F::Output {
    match future {
        Some(future) => future.await,
        None => pending().await,
    }
}
