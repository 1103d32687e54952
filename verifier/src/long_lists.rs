//! What rules have found in long lists. Any number of things may share one, so it must not be walked for each.

use bcforge_ir::{Md, MdKind, Memo, TypeId};

use crate::debug_info::Outline;
use crate::problem::Check;

/// A list of at most this length is walked again, which is quicker than looking it up.
const LONGEST_REWALKED: usize = 16;

/// A rule for a whole node, with all else that its verdict depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Rule {
    Content(MdKind),
    Ranges { kind: MdKind, bits: Option<u32> },
    TbaaFields { is_sized: bool, offset_type: TypeId },
}

/// What is looked for among the operands of a node. Each has one test, and skips the same first operands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sought {
    /// What is not in this set of kinds.
    OtherKind(u64),
    NoString,
    NoInteger,
    NoPair,
    NoEnumeration,
    Definition,
    /// These two are among the properties of a loop.
    Location,
    LocationElsewhere,
}

#[derive(Default)]
pub struct LongLists {
    verdicts: Memo<(Md, Rule), Check>,
    positions: Memo<(Md, Sought), Option<usize>>,
    outlines: Memo<Md, Outline>,
}

impl LongLists {
    /// What `check` gives for a node with so many operands.
    #[inline]
    pub fn check(&self, node: Md, length: usize, rule: Rule, check: impl FnOnce() -> Check) -> Check {
        if length <= LONGEST_REWALKED { check() } else { self.verdicts.recall((node, rule), check) }
    }

    /// What `outline` gives for a `DIExpression` with so many elements.
    #[inline]
    pub fn outline(&self, expression: Md, length: usize, outline: impl FnOnce() -> Outline) -> Outline {
        if length <= LONGEST_REWALKED { outline() } else { self.outlines.recall(expression, outline) }
    }

    /// The position of the first of a node's operands that passes `test`.
    #[inline]
    pub fn find(
        &self,
        node: Md,
        operands: &[Md],
        sought: Sought,
        test: impl Fn(Md) -> bool,
    ) -> Option<usize> {
        let find = || operands.iter().position(|&md| test(md));
        if operands.len() <= LONGEST_REWALKED { find() } else { self.positions.recall((node, sought), find) }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use bcforge_ir::NodeId;

    use super::*;

    #[test]
    fn a_long_list_is_walked_once_for_each_question() {
        let (lists, tests) = (LongLists::default(), Cell::new(0));
        let operands = Vec::from_iter((0..100).map(|id| Md::from(NodeId::from_u32(id))));
        let find = |node: usize, sought, wanted: usize| {
            let test = |md| {
                tests.update(|count| count + 1);
                md == operands[wanted]
            };
            lists.find(operands[node], &operands, sought, test)
        };
        for _ in 0..3 {
            assert_eq!(find(0, Sought::NoString, 29), Some(29));
            assert_eq!(find(0, Sought::NoInteger, 9), Some(9));
            assert_eq!(find(1, Sought::NoString, 19), Some(19));
        }
        assert_eq!(tests.get(), 30 + 10 + 20);
    }
}
