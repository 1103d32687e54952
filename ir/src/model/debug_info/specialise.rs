//! Lets code that a table of fields drives be compiled once for each frequent kind of node.
//!
//! With the kind a constant and the loop over its table unrolled, all tests of a field's type fold away. A closure
//! that is passed here must be inlined for that, though only in a release build, lest frames grow large.

use super::NodeKind;

/// A kind of node, which may be a constant to the compiler.
#[derive(Clone, Copy)]
pub struct Specialised {
    /// The kind.
    pub kind: NodeKind,
    is_constant: bool,
}

impl NodeKind {
    /// Does `work` for this kind.
    #[inline(always)]
    pub fn specialise<R>(self, work: impl FnOnce(Specialised) -> R) -> R {
        macro_rules! for_kinds {
            ($($kind:ident)*) => {
                match self {
                    $(NodeKind::$kind => work(Specialised { kind: NodeKind::$kind, is_constant: true }),)*
                    kind => work(Specialised { kind, is_constant: false }),
                }
            };
        }
        for_kinds!(Subprogram LexicalBlock LexicalBlockFile Namespace LocalVariable DerivedType CompositeType)
    }
}

impl Specialised {
    /// Visits the rows of one of this kind's tables, each with its index, up to the first failure.
    #[inline(always)]
    pub fn try_each<T, E>(
        self,
        table: &[T],
        mut visit: impl FnMut(usize, &T) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut rows = table.iter().enumerate();
        macro_rules! unroll {
            ($($_count:literal)*) => {$({
                let _ = $_count;
                let Some((index, row)) = rows.next() else { return Ok(()) };
                visit(index, row)?;
            })*};
        }
        if self.is_constant {
            unroll!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26);
        }
        for (index, row) in rows {
            visit(index, row)?;
        }
        Ok(())
    }

    /// As [`Specialised::try_each`], where nothing fails.
    #[inline(always)]
    pub fn each<T>(self, table: &[T], mut visit: impl FnMut(&T)) {
        let Ok(()) = self.try_each(
            table,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |_, row| {
                visit(row);
                Ok::<(), std::convert::Infallible>(())
            },
        );
    }
}
