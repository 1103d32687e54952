//! Access tags of type-based alias analysis.
//!
//! A tag names a base type, an accessed type and an offset. Going down from the base type, always into the
//! field that holds the offset, must meet the accessed type at offset zero.
//!
//! | Format | Tag | Type |
//! |---|---|---|
//! | Plain | base, access, offset, immutable? | name, (type, offset)... |
//! | Sized | base, access, offset, size, immutable? | parent, size, name, (type, offset, size)... |

use bcforge_ir::limits::MAX_TBAA_DEPTH;
use bcforge_ir::{ConstId, Md, TypeId};
use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use crate::facts::Facts;
use crate::long_lists::Rule;
use crate::problem::Check;

pub fn check_tag(facts: &Facts<'_>, tag: &[Md]) -> Check {
    let [base, access, offset, ref rest @ ..] = *tag else {
        fail!(MetadataTbaa, "an access tag must hold a base type, an accessed type and an offset");
    };
    let (Some(_), Some(accessed)) = (base.as_node(), facts.operands_of(access)) else {
        fail!(MetadataTbaa, "the base type and the accessed type of an access tag must be nodes");
    };
    let is_sized = accessed.len() >= 3 && accessed[0].as_node().is_some();
    let mut types = Types { facts, is_sized, scalars: HashMap::new() };
    let flags = match rest {
        [size, flags @ ..] if types.is_sized && facts.md_int(*size).is_some() => flags,
        _ if types.is_sized => {
            fail!(MetadataTbaa, "an access tag for sized types must have a constant size after its offset")
        }
        flags => flags,
    };
    let has_valid_flag =
        matches!(flags, []) || matches!(*flags, [flag] if matches!(facts.ctx.md_u64(flag), Some(0 | 1)));
    ensure!(
        has_valid_flag,
        MetadataTbaa,
        "an access tag can only end in one more constant, 0 or 1, for immutability"
    );
    ensure!(
        types.is_sized || types.is_scalar(access)?,
        MetadataTbaa,
        "the accessed type must be a scalar: a name and a parent, which leads to a root"
    );
    let Some(offset) = facts.md_int(offset) else {
        fail!(MetadataTbaa, "the offset of an access tag must be an integer constant")
    };
    types.check_path(base, access, offset)
}

fn check_depth(depth: usize) -> Check {
    ensure!(
        depth <= MAX_TBAA_DEPTH,
        Limit,
        "the types of this access tag nest more than {MAX_TBAA_DEPTH} deep"
    );
    Ok(())
}

struct Types<'a> {
    facts: &'a Facts<'a>,
    is_sized: bool,
    /// The answers of [`Self::is_scalar`], since a path asks about each type that it passes.
    scalars: HashMap<Md, bool>,
}

impl<'a> Types<'a> {
    /// The operands of a type, or `None` for a root or for what is no node.
    fn parts(&self, ty: Md) -> Option<&'a [Md]> {
        self.facts.operands_of(ty).filter(|parts| parts.len() >= 2)
    }

    /// Whether a type and all its ancestors but the root hold just a name and a parent.
    fn is_scalar(&mut self, mut ty: Md) -> Check<bool> {
        let mut chain = SmallVec::<[Md; 8]>::new();
        let verdict = loop {
            let Some(&[name, parent, ref rest @ ..]) = self.parts(ty) else {
                break !chain.is_empty() && ty.as_node().is_some();
            };
            if let Some(&known) = self.scalars.get(&ty) {
                break known;
            }
            let has_no_offset =
                matches!(rest, []) || matches!(*rest, [offset] if self.facts.ctx.md_u64(offset) == Some(0));
            if name.as_string().is_none() || !has_no_offset {
                break false;
            }
            // This is the answer if the chain comes back here.
            self.scalars.insert(ty, false);
            chain.push(ty);
            check_depth(chain.len())?;
            ty = parent;
        };
        self.scalars.extend(chain.into_iter().map(|ty| (ty, verdict)));
        Ok(verdict)
    }

    fn check_path(&mut self, mut ty: Md, access: Md, start: ConstId) -> Check {
        let mut offset = self.facts.ctx.constants.as_u64(start).unwrap_or(u64::MAX);
        let (mut seen, mut has_met_access) = (HashSet::new(), false);
        while let Some(parts) = self.parts(ty) {
            ensure!(seen.insert(ty), MetadataTbaa, "the types below the base type form a cycle");
            check_depth(seen.len())?;
            if parts.len() == 2 && !self.is_scalar(ty)? {
                // LLVM gives up on such a tag without calling it wrong.
                return Ok(());
            }
            let (inner, inner_start) =
                self.field_at(ty, parts, offset, self.facts.ctx.constants.ty(start))?;
            ensure!(
                offset == 0 || (ty != access && !self.is_scalar(ty)?),
                MetadataTbaa,
                "the access starts {offset} bytes inside a scalar or the accessed type"
            );
            has_met_access |= ty == access;
            if has_met_access && self.is_sized {
                break;
            }
            let Some(rest) = offset.checked_sub(inner_start) else {
                fail!(MetadataTbaa, "no field of a type on the path holds offset {offset}")
            };
            (ty, offset) = (inner, rest);
        }
        ensure!(has_met_access, MetadataTbaa, "the accessed type is not at that offset in the base type");
        Ok(())
    }

    /// Checks a type, and gives the last field that starts by `offset`, or else the first, with its start.
    fn field_at(&self, ty: Md, parts: &[Md], offset: u64, offset_type: TypeId) -> Check<(Md, u64)> {
        let (header, step) = match *parts {
            [_, parent] => return Ok((parent, 0)),
            [_, size, ..] if self.is_sized && parts.len().is_multiple_of(3) && size.as_const().is_some() => {
                (3, 3)
            }
            [name, ..] if !self.is_sized && parts.len() % 2 == 1 && name.as_string().is_some() => (1, 2),
            _ if self.is_sized => fail!(
                MetadataTbaa,
                "a sized type must hold a parent, a size and a name, and then a type, an offset and a size for each field"
            ),
            _ => fail!(MetadataTbaa, "a type must hold a name, and then a type and an offset for each field"),
        };
        let fields = &parts[header..];
        let check = || self.check_fields(fields.chunks(step), offset_type);
        let rule = Rule::TbaaFields { is_sized: self.is_sized, offset_type };
        self.facts.long_lists.check(ty, fields.len() / step, rule, check)?;
        let found =
            if self.is_sized { self.search::<3>(fields, offset) } else { self.search::<2>(fields, offset) };
        // For a sized type without fields, LLVM goes to the parent and takes the size for an offset.
        Ok(found.unwrap_or((parts[0], self.facts.ctx.md_u64(parts[1]).unwrap_or(0))))
    }

    fn search<const STEP: usize>(&self, fields: &[Md], offset: u64) -> Option<(Md, u64)> {
        let (fields, _) = fields.as_chunks::<STEP>();
        let field =
            fields.get(fields.partition_point(|field| self.start(field) <= offset).saturating_sub(1))?;
        Some((field[0], self.start(field)))
    }

    fn start(&self, field: &[Md]) -> u64 {
        self.facts.ctx.md_u64(field[1]).unwrap_or(u64::MAX)
    }

    fn check_fields<'f>(&self, fields: impl Iterator<Item = &'f [Md]>, offset_type: TypeId) -> Check {
        let (facts, mut previous) = (self.facts, 0);
        for (index, field) in fields.enumerate() {
            let is_whole = field[0].as_node().is_some()
                && facts.md_int(field[1]).is_some_and(|start| facts.ctx.constants.ty(start) == offset_type)
                && field[2..].iter().all(|&size| facts.md_int(size).is_some());
            ensure!(
                is_whole,
                MetadataTbaa,
                "field {index} of a type must be a node and then constants, with an offset of the same type as the tag's"
            );
            ensure!(
                self.start(field) >= previous,
                MetadataTbaa,
                "field {index} of a type starts before the one before it"
            );
            previous = self.start(field);
        }
        Ok(())
    }
}
