//! Walks lists, pipes and compound commands.

use brush_parser::ast::{self, CompoundCommand, ExtendedTestExpr};

use crate::folder::either;
use crate::reader::{Reader, Scope};

impl Reader<'_> {
    pub fn list(&mut self, list: &ast::CompoundList, scope: &mut Scope) {
        for ast::CompoundListItem(chain, separator) in &list.0 {
            match separator {
                ast::SeparatorOperator::Async => self.chain(chain, &mut scope.clone()),
                ast::SeparatorOperator::Sequence => self.chain(chain, scope),
            }
        }
    }

    /// Pipelines joined by `&&` and `||`.
    fn chain(&mut self, chain: &ast::AndOrList, scope: &mut Scope) {
        let before = scope.directory.clone();
        self.pipeline(&chain.first, scope);
        // The folder if the chain has succeeded so far, if it has failed, and once it is over.
        let mut succeeded = scope.directory.clone();
        let mut failed = either(&before, &succeeded);
        let mut finally = succeeded.clone();
        // A later pipeline may not run, so what it sets holds only for those that need it to have.
        let variables = scope.variables.clone();
        for link in &chain.additional {
            let (pipeline, start) = match link {
                ast::AndOr::And(pipeline) => (pipeline, succeeded.clone()),
                ast::AndOr::Or(pipeline) => (pipeline, failed.clone()),
            };
            scope.directory = start.clone();
            let (moves, is_or, so_far) =
                (self.facts.moves, matches!(link, ast::AndOr::Or(_)), scope.variables.clone());
            if is_or {
                scope.variables = variables.clone();
            }
            self.pipeline(pipeline, scope);
            if is_or {
                scope.variables = if exits(pipeline) { so_far } else { variables.clone() };
            }
            let end = &scope.directory;
            if self.facts.moves > moves || *end != start {
                finally = either(&finally, end);
            }
            failed = either(&failed, end);
            match link {
                ast::AndOr::And(_) => succeeded = end.clone(),
                ast::AndOr::Or(_) if exits(pipeline) => finally = succeeded.clone(),
                ast::AndOr::Or(_) => succeeded = either(&succeeded, end),
            }
        }
        scope.directory = finally;
        if !matches!(chain.additional.last(), Some(ast::AndOr::Or(last)) if exits(last)) {
            scope.variables = variables;
            if scope.directory != before && self.may_fail_to_enter(scope.directory.as_deref()) {
                scope.folder_on_failure = before;
            }
        }
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline, scope: &mut Scope) {
        let before = scope.directory.clone();
        match pipeline.seq.as_slice() {
            [command] => self.command(command, scope),
            commands => {
                let (first, mut are_simple) = (self.reading.commands.len(), true);
                for (place, command) in commands.iter().enumerate() {
                    let mut own = scope.clone();
                    if place > 0 {
                        own.fed_by = are_simple.then_some(first..self.reading.commands.len());
                    }
                    self.command(command, &mut own);
                    are_simple &= matches!(command, ast::Command::Simple(_));
                }
            }
        }
        if pipeline.bang {
            scope.directory = either(&before, &scope.directory);
        }
    }

    fn command(&mut self, command: &ast::Command, scope: &mut Scope) {
        let before = scope.clone();
        match command {
            ast::Command::Simple(simple) => self.simple(simple, scope),
            ast::Command::Compound(compound, redirects) => {
                scope.fed_by.take_if(|_| redirects.is_some());
                self.nested(|reader| reader.compound(compound, scope));
                if redirects.is_some() {
                    // A redirection that fails keeps all of it from running.
                    scope.variables = before.variables.clone();
                }
                self.redirect_compound(redirects.as_ref(), &before);
            }
            ast::Command::Function(function) => self.define(function, scope),
            ast::Command::ExtendedTest(test, redirects) => {
                self.test(&test.expr, scope);
                self.redirect_compound(redirects.as_ref(), &before);
            }
        }
    }

    pub fn compound(&mut self, compound: &CompoundCommand, scope: &mut Scope) {
        match compound {
            CompoundCommand::Arithmetic(arithmetic) => {
                self.arithmetic(&arithmetic.expr.value, scope)
            }
            CompoundCommand::BraceGroup(group) => self.list(&group.list, scope),
            CompoundCommand::Subshell(subshell) => self.list(&subshell.list, &mut scope.clone()),
            CompoundCommand::Coprocess(coprocess) => {
                self.command(&coprocess.body, &mut scope.clone())
            }
            CompoundCommand::IfClause(clause) => self.conditional(clause, scope),
            CompoundCommand::CaseClause(clause) => self.case(clause, scope),
            CompoundCommand::ForClause(clause) => self.for_loop(clause, scope),
            CompoundCommand::ArithmeticForClause(clause) => {
                self.repeated(scope, |reader, scope| {
                    let header = [&clause.initializer, &clause.condition, &clause.updater];
                    header
                        .into_iter()
                        .flatten()
                        .for_each(|part| reader.arithmetic(&part.value, scope));
                    reader.list(&clause.body.list, scope);
                })
            }
            CompoundCommand::WhileClause(clause) => self.while_loop(clause, scope),
            CompoundCommand::UntilClause(clause) => {
                self.repeated(scope, |reader, scope| {
                    reader.list(&clause.0, scope);
                    reader.list(&clause.1.list, scope);
                });
            }
        }
    }

    fn arithmetic(&mut self, text: &str, scope: &Scope) {
        self.note_arithmetic(text);
        self.document(text, scope);
    }

    fn conditional(&mut self, clause: &ast::IfClauseCommand, scope: &mut Scope) {
        let others =
            clause.elses.iter().flatten().map(|other| (other.condition.as_ref(), &other.body));
        let mut ends = Vec::new();
        for (condition, body) in [(Some(&clause.condition), &clause.then)].into_iter().chain(others)
        {
            let mut branch = scope.clone();
            if let Some(condition) = condition {
                self.list(condition, &mut branch);
                scope.directory = either(&scope.directory, &branch.directory);
            }
            self.list(body, &mut branch);
            ends.push(branch.directory);
        }
        scope.directory = ends.iter().fold(scope.directory.take(), |all, end| either(&all, end));
    }

    fn case(&mut self, clause: &ast::CaseClauseCommand, scope: &mut Scope) {
        self.value(&clause.value.value, scope);
        let mut finally = scope.directory.clone();
        for item in &clause.cases {
            item.patterns.iter().for_each(|pattern| _ = self.value(&pattern.value, scope));
            let mut branch = scope.clone();
            item.cmd.iter().for_each(|body| self.list(body, &mut branch));
            finally = either(&finally, &branch.directory);
            if !matches!(item.post_action, ast::CaseItemPostAction::ExitCase) {
                scope.directory = finally.clone();
            }
        }
        scope.directory = finally;
    }

    fn test(&mut self, test: &ExtendedTestExpr, scope: &Scope) {
        match test {
            ExtendedTestExpr::And(left, right) | ExtendedTestExpr::Or(left, right) => {
                self.nested(|reader| {
                    reader.test(left, scope);
                    reader.test(right, scope);
                })
            }
            ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => {
                self.nested(|reader| reader.test(inner, scope));
            }
            ExtendedTestExpr::UnaryTest(_, operand) => _ = self.value(&operand.value, scope),
            ExtendedTestExpr::BinaryTest(predicate, left, right) => {
                self.value(&left.value, scope);
                match predicate {
                    ast::BinaryPredicate::StringMatchesRegex
                    | ast::BinaryPredicate::StringContainsSubstring => {
                        self.regex(&right.value, scope);
                    }
                    _ => _ = self.value(&right.value, scope),
                }
            }
        }
    }
}

fn exits(pipeline: &ast::Pipeline) -> bool {
    matches!(pipeline.seq.as_slice(), [ast::Command::Simple(simple)]
        if simple.word_or_name.as_ref().is_some_and(|name| name.value == "exit"))
}
