//! Finds the tool calls in JavaScript that calls an agent's tools as `tools.NAME(arguments)`.

mod literal;
mod visitor;

use std::ops::Range;
use std::sync::{Mutex, PoisonError};
use std::thread;

use oxc_allocator::Allocator;
use oxc_ast_visit::Visit;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;
use serde_json::Value;

use self::visitor::Visitor;

/// `docs/reference/shell.md` states these limits.
const MAX_BYTES: usize = 256 << 10;
const MAX_BRACKETS: usize = 256;
const MAX_CALLS: usize = 100;

/// The parser recurses, at worst once for each byte. Only the pages that are used cost memory.
const STACK_PER_BYTE: usize = 8 << 10;

/// All that some code may do.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Code {
    /// The calls whose tool and argument are written out, in the order written.
    pub calls: Vec<NestedCall>,
    /// Why it may do more than those, if it may.
    pub unknown: Option<String>,
}

/// One call of a tool in some code.
#[derive(Clone, Debug, PartialEq)]
pub struct NestedCall {
    /// The tool.
    pub name: String,
    /// Its one argument, or null if it has none.
    pub argument: Value,
    /// The bytes of the code that hold the argument.
    pub span: Range<usize>,
}

/// It never fails: what cannot be read is unknown.
pub fn read(code: &str) -> Code {
    /// One at a time, so that deep code cannot fill many stacks.
    static PARSING: Mutex<()> = Mutex::new(());
    if code.len() > MAX_BYTES {
        return unknown(format!("code of more than {MAX_BYTES} bytes"));
    }
    if bracket_depth(code) > MAX_BRACKETS {
        return unknown("code that is nested too deeply");
    }
    let _parsing = PARSING.lock().unwrap_or_else(PoisonError::into_inner);
    let worker = thread::Builder::new().stack_size((code.len() + 128) * STACK_PER_BYTE);
    let read = thread::scope(|scope| worker.spawn_scoped(scope, || parse(code)).ok()?.join().ok());
    read.unwrap_or_else(|| unknown("code that is too complex"))
}

fn parse(code: &str) -> Code {
    let allocator = Allocator::default();
    let options = ParseOptions {
        allow_return_outside_function: true,
        preserve_parens: false,
        ..ParseOptions::default()
    };
    let parsed = Parser::new(&allocator, code, SourceType::mjs()).with_options(options).parse();
    if parsed.panicked || !parsed.diagnostics.is_empty() {
        return unknown("code that does not parse");
    }
    let mut visitor = Visitor::new(code);
    visitor.visit_program(&parsed.program);
    match visitor.found {
        found if found.calls.len() > MAX_CALLS => {
            unknown(format!("more than {MAX_CALLS} calls of tools"))
        }
        found => found,
    }
}

/// A quick bound on nesting, which takes no notice of strings.
fn bracket_depth(code: &str) -> usize {
    let depths = code.bytes().scan(0_usize, |depth, byte| {
        match byte {
            b'(' | b'[' | b'{' => *depth += 1,
            b')' | b']' | b'}' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

fn unknown(why: impl Into<String>) -> Code {
    Code { calls: Vec::new(), unknown: Some(why.into()) }
}
