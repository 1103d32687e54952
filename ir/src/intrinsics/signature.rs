//! Matches function types against an intrinsic's signature, and builds them from it.

use std::fmt;

use super::pattern::{Overload, Pattern};
use super::table;
use crate::{FunctionType, TypeId, TypeList, Types};

/// The family of function types that an intrinsic may have. It displays as, for instance,
/// `T0 (T0, i1), where T0 is an integer or a vector of integers`.
#[derive(Clone, Debug)]
pub struct Signature {
    /// One pattern, or one for each field of a literal structure.
    results: Vec<Pattern>,
    params: Vec<Pattern>,
    variadic: bool,
    overloads: Vec<Overload>,
}

/// The first way in which a function type departs from a [`Signature`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mismatch {
    /// The type is no function type.
    NotAFunction,
    /// The result has a wrong type.
    Result,
    /// The parameter with this index has a wrong type.
    Param(usize),
    /// There should be this many parameters.
    ParamCount(usize),
    /// The function should be variadic, or should not.
    Variadic(bool),
}

impl Signature {
    pub(super) fn parse(column: &'static str) -> Self {
        let mut overloads = Vec::new();
        let mut operands = table::operands(column).map(|operand| operand.pattern);
        let results = operands.next().unwrap_or("void").split('+');
        let results = results.map(|text| Pattern::parse(text, &mut overloads)).collect();
        let params = operands.map(|text| Pattern::parse(text, &mut overloads)).collect();
        Self { results, params, variadic: column.contains("..."), overloads }
    }

    /// What each overload may be.
    pub fn overloads(&self) -> &[Overload] {
        &self.overloads
    }

    /// The overloads that give the function type `ty`.
    pub fn match_type(&self, types: &Types, ty: TypeId) -> Result<TypeList, Mismatch> {
        let function = types.as_function(ty).ok_or(Mismatch::NotAFunction)?;
        let results = self.result_fields(types, function).ok_or(Mismatch::Result)?;
        if function.params.len() != self.params.len() {
            return Err(Mismatch::ParamCount(self.params.len()));
        }
        if function.variadic != self.variadic {
            return Err(Mismatch::Variadic(self.variadic));
        }
        let pairs = || self.results.iter().chain(&self.params).zip(results.iter().chain(&function.params));
        let overloads = self.open_types(types, ty);
        let wrong = pairs().position(|(pattern, &found)| match pattern {
            Pattern::Open(_, overload) => !overload.admits(types, found, &overloads),
            _ => !pattern.resolve(types, &overloads).is_some_and(|expected| expected.is(types, found)),
        });
        match wrong {
            Some(index) => Err(index.checked_sub(results.len()).map_or(Mismatch::Result, Mismatch::Param)),
            None => Ok(overloads),
        }
    }

    /// The types that stand where the overloads do in the function type `ty`, whether or not they may.
    pub(crate) fn open_types(&self, types: &Types, ty: TypeId) -> TypeList {
        let Some(function) = types.as_function(ty) else { return TypeList::new() };
        let found = self.result_fields(types, function).unwrap_or_default().iter().chain(&function.params);
        let pairs = self.results.iter().chain(&self.params).zip(found);
        pairs.filter(|(pattern, _)| matches!(pattern, Pattern::Open(..))).map(|(_, &found)| found).collect()
    }

    /// The types that `self.results` must match, one for one.
    fn result_fields<'a>(&self, types: &'a Types, function: &'a FunctionType) -> Option<&'a [TypeId]> {
        if self.results.len() == 1 {
            return Some(std::slice::from_ref(&function.result));
        }
        let structure = types.as_struct(function.result)?;
        let fits =
            structure.name.is_none() && !structure.packed && structure.fields.len() == self.results.len();
        fits.then_some(&structure.fields)
    }

    /// The function type for these overloads, or `None` if the intrinsic does not take them.
    pub fn function_type(&self, types: &mut Types, overloads: &[TypeId]) -> Option<TypeId> {
        let admitted = |(overload, &ty): (&Overload, _)| overload.admits(types, ty, overloads);
        if overloads.len() != self.overloads.len() || !self.overloads.iter().zip(overloads).all(admitted) {
            return None;
        }
        let mut build = |patterns: &[Pattern]| -> Option<TypeList> {
            patterns.iter().map(|pattern| Some(pattern.resolve(types, overloads)?.intern(types))).collect()
        };
        let (results, params) = (build(&self.results)?, build(&self.params)?);
        let result = if let [only] = results[..] { only } else { types.structure(&results, false) };
        Some(types.function(result, &params, self.variadic))
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = |patterns: &[Pattern]| patterns.iter().map(Pattern::to_string).collect::<Vec<_>>();
        match &self.results[..] {
            [only] => write!(f, "{only}")?,
            fields => write!(f, "{{ {} }}", words(fields).join(", "))?,
        }
        let mut params = words(&self.params);
        params.extend(self.variadic.then(|| "...".to_owned()));
        write!(f, " ({})", params.join(", "))?;
        for (index, overload) in self.overloads.iter().enumerate() {
            write!(f, ", {}T{index} is {overload}", if index == 0 { "where " } else { "" })?;
        }
        Ok(())
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotAFunction => write!(f, "it is not a function"),
            Self::Result => write!(f, "the result has a wrong type"),
            Self::Param(index) => write!(f, "parameter {index} has a wrong type"),
            Self::ParamCount(1) => write!(f, "it must have 1 parameter"),
            Self::ParamCount(count) => write!(f, "it must have {count} parameters"),
            Self::Variadic(true) => write!(f, "it must be variadic"),
            Self::Variadic(false) => write!(f, "it must not be variadic"),
        }
    }
}
