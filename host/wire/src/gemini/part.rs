//! The parts of a message.

use checkrein_model::json::{Malformed, Node, quote};

use super::fields::Fields;
use crate::Call;

/// The members of a part that only describe its content.
const LABELS: &str = "thought thoughtSignature videoMetadata mediaResolution partMetadata";

pub enum Kind<'a> {
    /// With the string that holds it.
    Text(Node<'a>),
    Thought(Node<'a>),
    Call(Fields<'a>),
    Result(Fields<'a>),
    /// A file, with the name of the member that holds it.
    File(&'static str, Fields<'a>),
    /// What the provider has done with a tool of its own, or nothing at all.
    Record,
    Unknown(String),
}

pub fn kind<'a>(part: &Fields<'a>) -> Result<Kind<'a>, Malformed> {
    let mut content = part.others(LABELS);
    let (Some(member), None) = (content.next(), content.next()) else {
        return match part.others(LABELS).count() {
            0 => Ok(Kind::Record),
            _ => Err(Malformed::new("a part holds two kinds of content")),
        };
    };
    let (is, value) = (|keys| super::fields::is_any(member, keys), member.value);
    Ok(match () {
        () if is("text") && !value.is_string() => {
            return Err(Malformed::new("`text` is not a string"));
        }
        () if is("text") && part.flag("thought")? => Kind::Thought(value),
        () if is("text") => Kind::Text(value),
        () if is("functionCall") => Kind::Call(Fields::of(value)?),
        () if is("functionResponse") => Kind::Result(Fields::of(value)?),
        () if is("inlineData") => Kind::File("inline_data", Fields::of(value)?),
        () if is("fileData") => Kind::File("file_data", Fields::of(value)?),
        () if is("executableCode codeExecutionResult toolCall toolResponse") => Kind::Record,
        () => Kind::Unknown(member.name.to_string()),
    })
}

pub fn call(call: &Fields<'_>) -> Result<Call, Malformed> {
    let is_fragment = call.get("partialArgs").is_some() || call.flag("willContinue")?;
    Ok(Call {
        id: call.text("id")?,
        name: call.text("name")?,
        arguments: call.get("args").map_or("{}", Node::raw).into(),
        form: None,
        flaw: is_fragment.then_some("its arguments came in fragments"),
    })
}

/// The part that carries `released` in the place of this part's call.
pub fn with_call(part: &Fields<'_>, released: &Call) -> Result<String, Malformed> {
    let call = part.child_or_empty("functionCall")?;
    let (id, name) = (quote(&released.id), quote(&released.name));
    let call = call.0.with(&[
        ("id", Some(&id)),
        ("name", Some(&name)),
        ("args", Some(&released.arguments)),
        (call.key("partialArgs"), None),
        (call.key("willContinue"), None),
    ]);
    Ok(part.0.with(&[(part.key("functionCall"), Some(&call))]))
}

pub fn text(text: &str) -> String {
    format!(r#"{{"text":{}}}"#, quote(text))
}

/// Pairs results with calls. Ids are optional on this wire, and then name and order decide.
#[derive(Default)]
pub struct OpenCalls(Vec<(String, String)>);

impl OpenCalls {
    /// No model makes more calls at once, and the search among them stays short.
    const MOST: usize = 1024;

    /// Notes a call, and gives it an id if it has none.
    pub fn note(&mut self, mut call: Call) -> Call {
        if call.id.is_empty() {
            call.id = format!("{}_{}", call.name, self.0.len());
        }
        if self.0.len() < Self::MOST {
            self.0.push((call.id.clone(), call.name.clone()));
        }
        call
    }

    /// The id of the call that a result answers.
    pub fn answered_by(&mut self, result: &Fields<'_>) -> Result<String, Malformed> {
        let (id, name) = (result.text("id")?, result.text("name")?);
        let place = self
            .0
            .iter()
            .position(|it| it.0 == id)
            .or_else(|| self.0.iter().position(|it| it.1 == name));
        Ok(place.map_or(id, |place| self.0.remove(place).0))
    }

    /// Call it at each message of the model's that follows one of the user's.
    pub fn clear(&mut self) {
        self.0.clear();
    }
}

/// The string in a result's `response`, if that holds nothing else.
pub fn only_string<'a>(response: Node<'a>) -> Option<Node<'a>> {
    let mut members = response.entries();
    let only = members.next().filter(|_| members.next().is_none())?;
    Some(only.value).filter(|it| {
        it.is_string() && matches!(&*only.name, "output" | "error" | "result" | "content")
    })
}
