//! Telling a simple request from a complex one, by rules or by asking a model.

use checkrein_sdk::prelude::*;

use crate::classifier::Question;
use crate::phrases::{after_all, has, has_one, normalised};
use crate::small_request::is_small;

const INSTRUCTIONS: &str = "You see the start of a user's message to an AI agent. Answer TRIVIAL \
    if a small model would do it well: a greeting, a simple fact, a one-line edit or a single \
    command. Answer COMPLEX if it takes reasoning, design, debugging or several steps, if it tells \
    the agent to go on with earlier work, or if you cannot tell.";

const COMPLEX: &str = "design*|redesign*|architect*|debug*|refactor*|implement*|migrat*|optimi*|\
    investigat*|diagnos*|troubleshoot*|analy*|review*|audit*|rewrite|restructur*|integrat*|port|\
    prove|proof|derive|plan|compare|trade off*|tradeoff*|best way|why|root cause|wrong|bug*|\
    crash*|fail*|broke*|error*|flaky|race|deadlock*|leak*|slow*|performance|secur*|vulnerab*|\
    concurren*|algorithm*|feature*|conflict*|not work*|doesn t|isn t|won t|everywhere|across|\
    codebase|whole|entire|every|make sure|\
    设计|架构|调试|重构|实现|迁移|优化|排查|诊断|分析|审查|评审|重写|集成|证明|推导|方案|计划|比较|\
    权衡|为什么|为何|原因|报错|错误|异常|崩溃|失败|死锁|竞态|泄漏|泄露|性能|安全|漏洞|并发|算法|\
    功能|冲突|整个|全部|确保|不工作|不对";

/// Words that join one step to another.
const STEPS: &str = "then|after that|afterwards|also|finally|step*|and fix|and add|and update|\
    and write|and make|and build|and create|and change|and remove|and deploy|\
    然后|接着|之后|最后|并且|同时|步骤|首先|并修|并添加|并更新";

const COURTESIES: &str = "hi|hello|hey|good morning|thanks|thank you|bye|please|can you|could you|\
    how are you|你好|您好|早上好|谢谢|多谢|再见|请问|请|帮我";

/// A message made only of these takes its meaning from the turn before.
const GO_AHEADS: &str = "yes|yeah|yep|y|okay|ok|sure|go ahead|go on|go for it|do it|do that|\
    proceed|continue|carry on|keep going|sounds good|looks good|lgtm|try again|retry|run it|\
    好的|好|是的|是|对|可以|行|嗯|继续|开始|没问题|就这样|做|再试一次|吧";

const TRACE_MARKS: &[&str] =
    &["```", "~~~", "Traceback (", "panicked at", "Exception", "  at ", "\tat ", "goroutine "];

/// What the rules make of a message.
#[derive(Debug, PartialEq, Eq)]
pub enum Finding {
    Simple,
    Complex,
    /// It agrees to what was said before.
    GoAhead,
    /// No rule speaks either way.
    Unsure,
}

/// Asks the model, unless the session lately had the same message.
pub fn model_finds_simple(message: &str, instructions: Option<&str>) -> Result<bool> {
    Question {
        instructions: instructions.unwrap_or(INSTRUCTIONS),
        field: "difficulty",
        classes: &[("TRIVIAL", true), ("COMPLEX", false)],
        parts: &[("The message", message)],
    }
    .cached_class()
}

/// Applies the rules, with an admin's words beside the built-in ones. Any sign of complexity wins.
pub fn by_rules(message: &str, complex_words: &[String], simple_words: &[String]) -> Finding {
    let words = normalised(message);
    let has_any = |list: &str| has_one(&words, list);
    let has_own = |list: &[String]| list.iter().any(|entry| has(&words, entry));
    if has_any(COMPLEX) || has_any(STEPS) || has_own(complex_words) || has_many_parts(message) {
        return Finding::Complex;
    }
    let request = after_all(&words, &[COURTESIES]);
    if request.is_empty() {
        return if words.is_empty() { Finding::Unsure } else { Finding::Simple };
    }
    if after_all(request, &[COURTESIES, GO_AHEADS]).is_empty() {
        return Finding::GoAhead;
    }
    if is_small(request) || has_own(simple_words) {
        return Finding::Simple;
    }
    Finding::Unsure
}

/// Code, a stack trace, or several lines, sentences or files.
fn has_many_parts(message: &str) -> bool {
    let filled = |part: &&str| !part.trim().is_empty();
    let sentences = message.split(['?', ';', '。', '？', '；']).flat_map(|part| part.split(". "));
    let names = message.split(|c: char| !c.is_ascii_alphanumeric() && !"._-/".contains(c));
    TRACE_MARKS.iter().any(|mark| message.contains(mark))
        || message.lines().filter(filled).count() > 2
        || sentences.filter(filled).count() > 2
        || names.filter(|name| is_file(name)).count() > 1
}

fn is_file(name: &str) -> bool {
    name.trim_end_matches('.').rsplit_once('.').is_some_and(|(stem, extension)| {
        !stem.is_empty() && extension.len() <= 5 && extension.starts_with(char::is_alphabetic)
    })
}

#[cfg(test)]
mod tests {
    use super::Finding::*;
    use super::*;

    #[test]
    fn messages_are_classed_by_their_signs() {
        for (message, expected) in [
            ("Hi!", Simple),
            ("What's the capital of Peru?", Simple),
            ("Could you please list the files in src?", Simple),
            ("Fix the typo in README.md.", Simple),
            ("Show the report", Simple),
            ("你好", Simple),
            ("请把这句话翻译成英文：早安", Simple),
            ("main函数在哪？", Simple),
            ("Yes, do it. Thanks", GoAhead),
            ("好的，继续吧", GoAhead),
            ("What is causing the crash?", Complex),
            ("Run the tests and fix them", Complex),
            ("Rename x, then publish", Complex),
            ("Show a.rs and b.rs", Complex),
            ("What is this?\n```\nx\n```", Complex),
            ("What is this?\n  at run (app:3)", Complex),
            ("Show:\n- a\n- b", Complex),
            ("帮我重构登录模块", Complex),
            ("查看这个bug", Complex),
            ("运行测试，然后提交", Complex),
            ("Hi, write me a compiler", Unsure),
            ("Yesterday's numbers", Unsure),
            ("Écris un compilateur", Unsure),
            ("Convert 5 miles to km", Simple),
            ("Translate \"hello\" to French", Simple),
            ("Rename foo to bar in utils.py", Simple),
            ("Show me package.json", Simple),
            ("What does ls -la do?", Simple),
            ("Bump the version to 1.2.3", Simple),
            ("Convert this project to TypeScript", Unsure),
            ("Convert the parser to async", Unsure),
            ("Translate this module to Rust", Unsure),
            ("Show me a lock-free queue in C++", Unsure),
            ("Show how the scheduler picks a task", Unsure),
            ("What is the time complexity of this solver and can it be lowered?", Unsure),
            ("Which database should we use?", Unsure),
            ("Is there a faster parser?", Unsure),
            ("Fix the typo and ship the release", Unsure),
            ("Where in the request path do we end up holding two locks at once?", Unsure),
            ("把这个项目翻译成Go", Unsure),
            ("这个函数的复杂度是多少", Unsure),
            ("???", Unsure),
        ] {
            assert_eq!(by_rules(message, &[], &[]), expected, "{message}");
        }
    }
}
