//! A call whose argument is code that calls other tools.

use checkrein_shell::code::{self, Code};
use serde_json::{Value, json};

use super::{Action, ToolCall, ToolKind, ToolMap};
use crate::Json;
use crate::json::Node;

/// The argument under which policies see the text of a tool that takes free text.
const FREE_TEXT: &str = "input";

/// A call of a tool that takes code, and what that code does.
pub struct CodeCall<'c> {
    call: &'c ToolCall,
    key: String,
    text: String,
    code: Code,
}

impl<'c> CodeCall<'c> {
    pub(super) fn read(call: &'c ToolCall, key: &str) -> Self {
        let text = call.argument(key).and_then(Node::string);
        let missing =
            || Code { calls: Vec::new(), unknown: Some(format!("code that is not in `{key}`")) };
        Self {
            call,
            key: key.into(),
            code: text.as_deref().map_or_else(missing, code::read),
            text: text.unwrap_or_default(),
        }
    }

    /// The calls that the code writes out.
    pub fn nested(&self) -> Vec<ToolCall> {
        let arguments = |argument: &Value| match argument {
            Value::Null => json!({}),
            Value::String(text) => json!({FREE_TEXT: text}),
            other => other.clone(),
        };
        self.code.calls.iter().map(|it| ToolCall::new(&it.name, arguments(&it.argument))).collect()
    }

    /// Removes the nested calls for which `fits` holds, and marks the code as unknown if there were any.
    pub(super) fn drop_calls_if(&mut self, fits: impl Fn(&ToolCall) -> bool) {
        let (count, mut nested) = (self.code.calls.len(), self.nested().into_iter());
        self.code.calls.retain(|_| nested.next().is_some_and(|call| !fits(&call)));
        if self.code.calls.len() < count {
            self.code.unknown.get_or_insert("code inside code".into());
        }
    }

    /// Whether the code makes some calls, and can do nothing else.
    pub fn is_only_calls(&self) -> bool {
        self.code.unknown.is_none() && !self.code.calls.is_empty()
    }

    /// The call, with other arguments for some of the nested ones.
    pub fn with_arguments(&self, changed: &[Option<Json>]) -> ToolCall {
        let mut text = self.text.clone();
        for (nested, arguments) in self.code.calls.iter().zip(changed).rev() {
            let Some(arguments) = arguments else { continue };
            let free_text =
                arguments.node().field(FREE_TEXT).filter(|_| nested.argument.is_string());
            text.replace_range(nested.span.clone(), free_text.unwrap_or(arguments.node()).raw());
        }
        let mut call = self.call.clone();
        if text != self.text {
            call.arguments = call.arguments.with(&[(&self.key, Some(Json::of(&text)))]);
        }
        call
    }

    /// What the code may do besides its nested calls.
    pub fn rest(&self) -> Action {
        Action {
            call: self.call.clone(),
            kind: ToolKind::Shell,
            is_described: true,
            scripts: Vec::new(),
            paths: Vec::new(),
            urls: Vec::new(),
            directory: String::new(),
            opaque: self.code.unknown.clone(),
            shell: Default::default(),
        }
    }

    /// All that it does as one action, which is what its result answers.
    pub(super) fn whole(&self, tools: &ToolMap, workspace: Option<&str>) -> Action {
        let actions: Vec<_> =
            self.nested().iter().map(|call| tools.direct(call, workspace)).collect();
        if let ([only], true) = (actions.as_slice(), self.is_only_calls()) {
            return Action { call: self.call.clone(), ..only.clone() };
        }
        let all =
            |part: fn(&Action) -> &Vec<String>| actions.iter().flat_map(part).cloned().collect();
        Action {
            scripts: all(|it| &it.scripts),
            paths: all(|it| &it.paths),
            urls: all(|it| &it.urls),
            directory: checkrein_shell::normalise(".", workspace),
            ..self.rest()
        }
    }
}
