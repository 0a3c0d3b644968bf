//! Functions. One that passes `"$@"` on is read where it is called, with that call's arguments.

use std::rc::Rc;

use brush_parser::ast;

use crate::launch::Launch;
use crate::reader::{Reader, Scope};
use crate::variables::{ARGUMENTS, Value};

/// A function whose body waits for its calls.
pub struct Function {
    definition: Rc<ast::FunctionDefinition>,
    /// The bytes of its body, which each reading costs.
    size: usize,
    /// Where it was defined, until it has been read once.
    unread: Option<Scope>,
}

impl Reader<'_> {
    pub fn define(&mut self, definition: &ast::FunctionDefinition, scope: &Scope) {
        let (name, body) = (&definition.fname.value, definition.body.to_string());
        self.note_function(name);
        // A call from an earlier trap or loop, or from the function itself, would not be read with its arguments.
        let waits_for_calls = self.try_spend(body.len())
            && body.contains("\"$@\"")
            && self.try_spend(self.reading.commands.len())
            && self.reading.commands.iter().all(|it| it.program.text != *name)
            && body.split_whitespace().all(|word| word != name);
        if !waits_for_calls {
            return self.deferred(scope, |reader, scope| reader.body(definition, scope));
        }
        let (definition, unread) = (Rc::new(definition.clone()), Some(scope.clone()));
        self.functions.push(Function { definition, size: body.len(), unread });
    }

    /// Reads each waiting function that a command may call.
    pub fn call(&mut self, launch: &Launch, scope: &mut Scope) {
        let command = &launch.command;
        if !self.try_spend(self.functions.len()) {
            return;
        }
        for at in 0..self.functions.len() {
            let Function { definition, size, .. } = &self.functions[at];
            let (definition, size) = (definition.clone(), *size);
            if definition.fname.value != command.program.text || !self.try_spend(size) {
                continue;
            }
            self.functions[at].unread = None;
            let mut inner = Scope {
                directory: command.directory.clone(),
                wrappers: command.wrappers.as_slice().into(),
                assignments: command.assignments.as_slice().into(),
                ..scope.clone()
            };
            inner.forget_arguments();
            // The body is not given a here-document, so a command that would run one must stay unknown.
            if launch.input.is_none() {
                self.bind_value(ARGUMENTS, Value::List(command.args.clone()), &mut inner);
            }
            self.body(&definition, &mut inner);
            if launch.in_shell && inner.directory != command.directory {
                scope.directory = inner.directory;
            }
        }
    }

    /// Reads the functions that the text never calls, since a later line may.
    pub fn read_uncalled(&mut self) {
        let mut at = 0;
        while let Some(function) = self.functions.get_mut(at) {
            if let Some(scope) = function.unread.take() {
                let definition = function.definition.clone();
                self.deferred(&scope, |reader, scope| reader.body(&definition, scope));
            }
            at += 1;
        }
    }

    fn body(&mut self, definition: &ast::FunctionDefinition, scope: &mut Scope) {
        let before = scope.clone();
        self.nested(|reader| reader.compound(&definition.body.0, scope));
        self.redirect_compound(definition.body.1.as_ref(), &before);
    }
}
