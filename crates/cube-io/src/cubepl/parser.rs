use super::ast::{
    Expr, Formula, Function, Names, Operator, Pattern, Reach, Reference, Statement, Variable,
};
use super::datum::FUNCTIONS;
use super::lexer::Lexer;
use super::{Builtin, formula_error};
use crate::{Error, Limits, MetricKind, Result, Scope};

/// From the loosest to the tightest. All associate to the left.
const PRECEDENCE: &[&[(&str, Operator)]] = &[
    &[
        ("and", Operator::And),
        ("or", Operator::Or),
        ("xor", Operator::Xor),
    ],
    &[
        ("==", Operator::Equal),
        ("!=", Operator::NotEqual),
        ("<=", Operator::LessOrEqual),
        (">=", Operator::GreaterOrEqual),
        ("<", Operator::Less),
        (">", Operator::Greater),
        ("eq", Operator::SameText),
        ("seq", Operator::SameLetters),
    ],
    &[("+", Operator::Add), ("-", Operator::Subtract)],
    &[("*", Operator::Multiply), ("/", Operator::Divide)],
    &[("^", Operator::Power)],
];
const COMPARISON: usize = 1;
const POWER: usize = 4;

pub fn parse(text: &str, names: &mut Names, limits: &Limits) -> Result<Formula> {
    let mut parser = Parser {
        lexer: Lexer::new(text),
        names,
        formula: Formula::default(),
        depth: 0,
        max_depth: limits.formula_depth,
    };
    if !parser.lexer.is_done() {
        parser.formula.body = parser.expression()?;
    }
    if !parser.lexer.is_done() {
        return Err(parser.lexer.expected("an operator"));
    }
    Ok(parser.formula)
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    names: &'a mut Names,
    formula: Formula,
    depth: usize,
    max_depth: usize,
}

impl Parser<'_> {
    /// Every cycle of calls in the parser passes through here.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        if self.depth > self.max_depth {
            let what = "the nesting of the formula";
            return Err(Error::limit(what, "formula_depth", self.max_depth));
        }
        self.formula.depth = self.formula.depth.max(self.depth);
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn expression(&mut self) -> Result<Expr> {
        self.chain(0)
    }

    fn enclosed(&mut self, open: &str, close: &str) -> Result<Expr> {
        self.lexer.expect(open)?;
        let inner = self.expression()?;
        self.lexer.expect(close).map(|()| inner)
    }

    fn chain(&mut self, level: usize) -> Result<Expr> {
        let Some(operators) = PRECEDENCE.get(level) else {
            return self.nested(Self::operand);
        };
        let first = self.chain(level + 1)?;
        if level == COMPARISON && self.lexer.take("=~") {
            let pattern = self.lexer.delimited("/", "/")?.replace("\\/", "/");
            return Ok(Expr::Matches(first.into(), Pattern::new(pattern)));
        }
        let mut rest = Vec::new();
        while let Some(operator) = self.lexer.take_any(operators) {
            rest.push((operator, self.chain(level + 1)?));
        }
        Ok(if rest.is_empty() {
            first
        } else {
            Expr::Chain(first.into(), rest)
        })
    }

    fn operand(&mut self) -> Result<Expr> {
        if self.lexer.sees("(") {
            self.enclosed("(", ")")
        } else if self.lexer.sees("|") {
            let inner = self.enclosed("|", "|")?;
            Ok(Expr::Call(Function::Numeric(f64::abs), inner.into()))
        } else if self.lexer.sees("{") {
            self.block().map(Expr::Block)
        } else if self.lexer.sees("${") {
            let (variable, index) = self.indexed_variable()?;
            Ok(Expr::Variable(variable, index.map(Box::new)))
        } else if self.lexer.take("-") {
            Ok(Expr::Call(Function::Negate, self.chain(POWER)?.into()))
        } else if self.lexer.take("metric::") {
            self.reference()
        } else if self.lexer.sees("\"") {
            Ok(Expr::Text(self.lexer.string()?.into()))
        } else if let Some(truth) = self.lexer.take_any(&[("false", 0.0), ("true", 1.0)]) {
            Ok(Expr::Number(truth))
        } else if let Some(position) = self.lexer.take_any(&[("arg1", 0), ("arg2", 1)]) {
            Ok(Expr::Argument(position))
        } else if let Some(number) = self.lexer.number() {
            Ok(Expr::Number(number))
        } else {
            self.call()
        }
    }

    /// `(first, second)`.
    fn two_arguments(&mut self) -> Result<(Expr, Expr)> {
        let both = (self.enclosed("(", ",")?, self.expression()?);
        self.lexer.expect(")").map(|()| both)
    }

    fn call(&mut self) -> Result<Expr> {
        let extremes = [("min", Operator::Min), ("max", Operator::Max)];
        if let Some(function) = self.lexer.take_any(FUNCTIONS) {
            Ok(Expr::Call(function, self.enclosed("(", ")")?.into()))
        } else if let Some(operator) = self.lexer.take_any(&extremes) {
            let (first, second) = self.two_arguments()?;
            Ok(Expr::Chain(first.into(), vec![(operator, second)]))
        } else if self.lexer.take("sizeof") {
            self.variable_argument().map(Expr::SizeOf)
        } else if self.lexer.take("defined") {
            self.variable_argument().map(Expr::Defined)
        } else if self.lexer.take("cube::metric::get::") {
            let metric = self.names.number(self.lexer.name()?);
            Ok(Expr::Property(metric, self.enclosed("(", ")")?.into()))
        } else {
            Err(self.lexer.expected("a value"))
        }
    }

    fn variable(&mut self) -> Result<Variable> {
        let name = self.lexer.name()?;
        let builtin = Builtin::named(name).map(Variable::Builtin);
        Ok(builtin.unwrap_or_else(|| Variable::Named(self.names.number(name))))
    }

    fn variable_argument(&mut self) -> Result<Variable> {
        self.lexer.expect("(")?;
        let variable = if self.lexer.sees("${") {
            self.indexed_variable()?.0
        } else {
            self.variable()?
        };
        self.lexer.expect(")").map(|()| variable)
    }

    fn indexed_variable(&mut self) -> Result<(Variable, Option<Expr>)> {
        self.lexer.expect("${")?;
        let variable = self.variable()?;
        self.lexer.expect("}")?;
        let index = self.lexer.sees("[").then(|| self.enclosed("[", "]"));
        Ok((variable, index.transpose()?))
    }

    fn reference(&mut self) -> Result<Expr> {
        let reaches = [
            ("fixed::", Reach::Fixed),
            ("call::", Reach::Call),
            ("context::", Reach::Context),
        ];
        let reach = self.lexer.take_any(&reaches).unwrap_or(Reach::Context);
        let name = self.names.number(self.lexer.name()?);
        self.formula.references.push(name);
        let (mut scopes, mut ids) = ([None; 2], Vec::new());
        self.lexer.expect("(")?;
        for (position, scope) in scopes.iter_mut().enumerate() {
            if self.lexer.sees(")") || (position > 0 && !self.lexer.take(",")) {
                break;
            }
            if reach == Reach::Call {
                ids.push(self.expression()?);
                self.lexer.expect(",")?;
            }
            *scope = self.scope()?;
        }
        self.lexer.expect(")")?;
        Ok(Expr::Metric(Box::new(Reference {
            name,
            reach,
            call_scope: scopes[0],
            system_scope: scopes[1],
            ids,
        })))
    }

    fn scope(&mut self) -> Result<Option<Scope>> {
        let scopes = [
            ("i", Some(Scope::Inclusive)),
            ("e", Some(Scope::Exclusive)),
            ("*", None),
        ];
        let found = self.lexer.take_any(&scopes);
        found.ok_or_else(|| self.lexer.expected("`i`, `e` or `*`"))
    }

    fn block(&mut self) -> Result<Vec<Statement>> {
        self.lexer.expect("{")?;
        let mut statements = Vec::new();
        while !self.lexer.take("}") {
            statements.extend(self.nested(Self::statement)?);
            self.lexer.expect(";")?;
        }
        Ok(statements)
    }

    fn statement(&mut self) -> Result<Option<Statement>> {
        Ok(Some(if self.lexer.sees("${") {
            let (variable, index) = self.indexed_variable()?;
            self.lexer.expect("=")?;
            Statement::Assign(variable, index, self.expression()?)
        } else if self.lexer.take("return") {
            Statement::Return(self.expression()?)
        } else if self.lexer.take("while") {
            Statement::While(self.enclosed("(", ")")?, self.block()?)
        } else if self.lexer.take("if") {
            self.branches()?
        } else {
            return self.declaration();
        }))
    }

    fn branches(&mut self) -> Result<Statement> {
        let mut branches = vec![(self.enclosed("(", ")")?, self.block()?)];
        while self.lexer.take("elseif") {
            branches.push((self.enclosed("(", ")")?, self.block()?));
        }
        if self.lexer.take("else") {
            branches.push((Expr::Number(1.0), self.block()?));
        }
        Ok(Statement::If(branches))
    }

    fn declaration(&mut self) -> Result<Option<Statement>> {
        if let Some(is_global) = self.lexer.take_any(&[("global", true), ("local", false)]) {
            let Variable::Named(name) = self.variable_argument()? else {
                return Err(formula_error("a built-in variable cannot be declared"));
            };
            return Ok(Some(if is_global {
                Statement::Global(name)
            } else {
                Statement::Local(name)
            }));
        }
        if self.lexer.take("cube::metric::set::") {
            let metric = self.names.number(self.lexer.name()?);
            let (property, value) = self.two_arguments()?;
            return Ok(Some(Statement::Set(metric, property, value)));
        }
        let is_postderived = self.lexer.take("cube::metric::postderived::");
        if !is_postderived && !self.lexer.take("cube::metric::prederived::") {
            return Err(self.lexer.expected("a statement"));
        }
        let (name, mut kind) = (self.lexer.name()?, MetricKind::Postderived);
        if !is_postderived {
            self.lexer.expect("(")?;
            kind = match self.scope()? {
                Some(Scope::Inclusive) => MetricKind::PrederivedInclusive,
                _ => MetricKind::PrederivedExclusive,
            };
            self.lexer.expect(")")?;
        }
        let text = self.lexer.delimited("<<", ">>")?.into();
        self.formula.definitions.push((name.into(), kind, text));
        Ok(None)
    }
}
