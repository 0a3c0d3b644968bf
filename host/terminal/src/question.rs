//! A question on the screen: what it shows, and what each key does to it.

use std::time::Duration;

use checkrein_model::Answer;
use tokio::time::Instant;

use crate::Size;
use crate::draft::Draft;
use crate::keys::Key;
use crate::panel::{BOLD, DIM, GREEN, PLAIN, RED, bar, rows};

/// No key counts until none has been pressed for this long, since it was meant for what was there before.
const REACTION_TIME: Duration = Duration::from_millis(400);

/// What a person is asked. Any of its text may be a model's.
pub struct Question {
    /// The action in a few words.
    pub title: String,
    /// Each policy that asks, with why.
    pub reasons: Vec<String>,
    /// All of the action. A command's lines begin with `$`, and a diff's with `+`, `-` or a space.
    pub action: Vec<String>,
    /// What an approval that lasts would cover, if one is offered.
    pub scope: Option<String>,
    /// Whether it may last for the project, and not only for the session.
    pub allows_always: bool,
}

pub struct OpenQuestion {
    question: Question,
    /// Its rows, and the size for which they were made.
    body: (Vec<String>, Size),
    /// How many of those are above the screen.
    scrolled: usize,
    /// When keys will begin to count, unless they do.
    pub counts_from: Option<Instant>,
    /// The message for the model, once the person has chosen to write one.
    message: Option<Draft>,
}

impl OpenQuestion {
    pub fn new(question: Question, size: Size) -> Self {
        let body = (body(&question, size.columns), size);
        Self {
            question,
            body,
            scrolled: 0,
            counts_from: Some(Instant::now() + REACTION_TIME),
            message: None,
        }
    }

    /// Gives the answer, if this key is one.
    pub fn press(&mut self, key: Key) -> Option<Answer> {
        if matches!(key, Key::Motion | Key::Report) {
            return None;
        }
        if let Some(moment) = &mut self.counts_from {
            *moment = Instant::now() + REACTION_TIME;
            return None;
        }
        let (page, lasts) = (self.room(), self.question.scope.is_some());
        match (&mut self.message, key) {
            (_, Key::Control('c')) | (None, Key::Escape | Key::Text('n' | 'N')) => {
                return Some(Answer::Declined(None));
            }
            (Some(_), Key::Escape) => {
                (self.message, self.counts_from) = (None, Some(Instant::now() + REACTION_TIME))
            }
            (Some(draft), Key::Enter) => return Some(Answer::declined(&draft.text())),
            (Some(draft), _) => _ = draft.press(key),
            (None, Key::Text('y' | 'Y')) => return Some(Answer::Approved),
            (None, Key::Text('s' | 'S')) if lasts => return Some(Answer::ApprovedForSession),
            (None, Key::Text('a' | 'A')) if self.question.allows_always => {
                return Some(Answer::ApprovedAlways);
            }
            (None, Key::Text('m' | 'M')) => self.message = Some(Draft::default()),
            (None, Key::Up) => self.scrolled = self.scrolled.saturating_sub(1),
            (None, Key::Down) => self.scrolled += 1,
            (None, Key::PageUp) => self.scrolled = self.scrolled.saturating_sub(page),
            (None, Key::PageDown | Key::Text(' ')) => self.scrolled += page,
            (None, Key::Home) => self.scrolled = 0,
            (None, Key::End) => self.scrolled = self.body.0.len(),
            (None, _) => {}
        }
        None
    }

    /// The panel, which is no higher than the screen unless that is tiny.
    pub fn rows(&mut self, size: Size, mark: &str, waiting: usize) -> Vec<String> {
        if self.body.1 != size {
            self.body = (body(&self.question, size.columns), size);
        }
        let (room, body) = (self.room(), &self.body.0);
        self.scrolled = self.scrolled.min(body.len().saturating_sub(room));
        let shown = body.iter().skip(self.scrolled).take(room).cloned();
        let place = match (self.scrolled, body.len().saturating_sub(self.scrolled + room)) {
            (0, 0) => String::new(),
            (above, 0) => format!("{above} rows above: ↑ PgUp Home"),
            (_, below) => format!("{below} MORE ROWS below: ↓ PgDn End"),
        };
        let more = if waiting > 0 { format!(" · {waiting} more to come") } else { String::new() };
        let top = bar(&format!("Checkrein asks · {mark}{more}"), size.columns);
        let mut footer = self.footer();
        if self.counts_from.is_some() {
            footer.fill(rows("", PLAIN, size.columns).concat());
        }
        [top].into_iter().chain(shown).chain([bar(&place, size.columns)]).chain(footer).collect()
    }

    /// How many rows of the body fit.
    fn room(&self) -> usize {
        usize::from(self.body.1.rows).saturating_sub(2 + self.footer().len()).max(1)
    }

    fn footer(&self) -> Vec<String> {
        let (Question { scope, allows_always, .. }, columns) =
            (&self.question, self.body.1.columns);
        if let Some(draft) = &self.message {
            let typed = rows(&format!("> {}█", draft.text()), BOLD, columns);
            let help = rows(
                "Tell the model what to do instead. Enter declines with that, and Esc goes back.",
                DIM,
                columns,
            );
            return [&help, &typed[typed.len().saturating_sub(3)..]].concat();
        }
        let lasting = [
            scope.as_ref().map(|_| "s: for this session"),
            allows_always.then_some("a: always in this project"),
        ];
        let yes =
            Vec::from_iter(["Allow?  y: once"].into_iter().chain(lasting.into_iter().flatten()))
                .join("   ");
        [
            rows(&yes, BOLD, columns),
            rows("        n: no     m: no, with a message for the model", BOLD, columns),
        ]
        .concat()
    }
}

fn body(
    Question { title, reasons, action, scope, allows_always }: &Question,
    columns: u16,
) -> Vec<String> {
    let style = |line: &str| match line.chars().next() {
        Some('+') => GREEN,
        Some('-') => RED,
        Some('$') => BOLD,
        _ => PLAIN,
    };
    let keys = if *allows_always { "`s` and `a` cover" } else { "`s` covers" };
    let scope = scope.as_ref().map(|scope| format!("{keys} {scope}."));
    let lines = [(title.as_str(), BOLD)]
        .into_iter()
        .chain(reasons.iter().map(|reason| (reason.as_str(), PLAIN)));
    let lines = lines
        .chain(scope.as_deref().map(|scope| (scope, DIM)))
        .chain((!action.is_empty()).then_some(("", PLAIN)));
    let lines = lines.chain(action.iter().map(|line| (line.as_str(), style(line))));
    lines.flat_map(|(line, style)| rows(line, style, columns)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: Size = Size { rows: 12, columns: 40 };

    fn question(action: Vec<String>, scope: Option<&str>) -> OpenQuestion {
        let (title, reasons, scope) =
            ("Bash".into(), vec!["commands: It pushes.".into()], scope.map(String::from));
        let mut open = OpenQuestion::new(
            Question { title, reasons, action, scope, allows_always: false },
            SIZE,
        );
        assert_eq!(open.press(Key::Text('y')), None, "a key that comes at once does not count");
        open.counts_from = None;
        open
    }

    #[test]
    fn only_an_answer_that_is_offered_counts() {
        let mut open = question(Vec::new(), None);
        for key in [Key::Text('s'), Key::Text('a'), Key::Pasted('y'), Key::Enter, Key::Report] {
            assert_eq!(open.press(key), None);
        }
        assert_eq!(open.press(Key::Text('y')), Some(Answer::Approved));
        assert_eq!(
            question(Vec::new(), Some("this")).press(Key::Text('s')),
            Some(Answer::ApprovedForSession)
        );
        assert!("my way".chars().all(|c| open.press(Key::Text(c)).is_none()));
        assert_eq!(open.press(Key::Enter), Some(Answer::Declined(Some("y way".into()))));
    }

    #[test]
    fn all_of_a_long_action_can_be_read_and_none_of_it_acts() {
        let mut open = question(vec![format!("$ {}\x1b[2J\rend", "漢x".repeat(200))], None);
        let first = open.rows(SIZE, "AB12", 0);
        assert!(
            first.len() == 12
                && first.concat().contains("MORE ROWS")
                && !first.concat().contains("end")
        );
        assert_eq!(open.body.0.concat().matches('漢').count(), 200);
        open.press(Key::End);
        let last = open.rows(SIZE, "AB12", 0).concat();
        assert!(
            last.contains("rows above")
                && last.contains("end")
                && !last.contains("\x1b[2J")
                && !last.contains('\r')
        );
    }
}
