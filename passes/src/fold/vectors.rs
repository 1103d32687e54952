//! Vectors and aggregates.

use bcforge_ir::{BinaryOp, Constant, Flags, Op, Value};

use super::{Folder, Site};
use crate::limits::MAX_ELEMENTS;

impl Folder<'_, '_> {
    fn lane_count(&self, vector: Value) -> Option<u64> {
        self.editor.types().element_count(self.editor.type_of(vector))
    }

    /// A constant index that is in range for a fixed vector.
    fn lane_index(&self, vector: Value, index: Value) -> Option<u64> {
        self.editor.as_u64(index).filter(|&index| self.lane_count(vector).is_some_and(|count| index < count))
    }

    /// Follows one lane back through insertions and shuffles, to an element or to the last vector that has it.
    fn trace_lane(&self, mut vector: Value, mut lane: u64) -> Result<Value, (Value, u64)> {
        for _ in 0..MAX_ELEMENTS {
            (vector, lane) = match self.editor.definition(vector) {
                Some((Op::InsertElement, &[rest, element, index])) => match self.lane_index(rest, index) {
                    Some(index) if index == lane => return Ok(element),
                    Some(_) => (rest, lane),
                    None => break,
                },
                Some((Op::ShuffleVector, &[left, right, mask])) => {
                    let picked = mask.as_const().and_then(|mask| self.editor.ctx().element_bits(mask, lane));
                    match picked.zip(self.lane_count(left)) {
                        Some((picked, count)) if picked < count => (left, picked),
                        Some((picked, count)) => (right, picked - count),
                        None => break,
                    }
                }
                _ => break,
            };
        }
        Err((vector, lane))
    }
}

pub(super) fn known_lane(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    if let Some((Op::InsertElement, &[_, element, index])) = f.editor.definition(site.a)
        && index == site.b
        && !f.editor.is_undefined(index)
    {
        return Some(element);
    }
    match f.trace_lane(site.a, f.lane_index(site.a, site.b)?) {
        Ok(element) => Some(element),
        Err((vector, lane)) => f.editor.module.ctx.element(vector.as_const()?, lane).map(Value::from),
    }
}

/// The only lane that is taken from an integer operation with a constant is computed alone.
pub(super) fn lane_of_operation(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    use BinaryOp::*;
    let (op, left, right) = f.any_binary(site.a).filter(|_| f.is_used_once(site.a))?;
    f.lanes(right).and(f.lane_index(site.a, site.b)).filter(|_| !matches!(op, UDiv | SDiv | URem | SRem))?;
    let [left, right] =
        [left, right].map(|it| f.build(Op::ExtractElement, site.ty, Flags::NONE, &[it, site.b]));
    Some(f.binary_with(op, f.flags(site.a), left, right))
}

pub(super) fn vector_constants(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let (a, b, c) = (site.a.as_const()?, site.b.as_const()?, site.c.as_const()?);
    f.lane_count(site.inst.into()).filter(|&count| count <= MAX_ELEMENTS as u64)?;
    let ctx = &mut f.editor.module.ctx;
    let folded =
        if site.op == Op::InsertElement { ctx.insert_element(a, b, c) } else { ctx.shuffle_vector(a, b, c) };
    (!matches!(ctx.constants[folded], Constant::InsertElement(_) | Constant::ShuffleVector(_)))
        .then_some(folded.into())
}

/// A vector whose lanes are those of another, in order.
pub(super) fn rebuilt_vector(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let count = f.lane_count(site.inst.into()).filter(|&count| count <= MAX_ELEMENTS as u64)?;
    // A chain of insertions is looked at once, at its usual end.
    if site.op == Op::InsertElement && f.editor.as_u64(site.c) != Some(count - 1) {
        return None;
    }
    let source = |lane: u64| {
        let (vector, from) = match f.trace_lane(site.inst.into(), lane) {
            Ok(element) => match f.editor.definition(element)? {
                (Op::ExtractElement, &[vector, index]) => (vector, f.editor.as_u64(index)?),
                _ => return None,
            },
            Err(found) => found,
        };
        (from == lane).then_some(vector)
    };
    let first = source(count - 1).filter(|&it| it != site.inst.into() && f.editor.type_of(it) == site.ty)?;
    (0..count - 1).all(|lane| source(lane) == Some(first)).then_some(first)
}

pub(super) fn known_member(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let operands = f.editor.operands(site.inst);
    let (mut aggregate, mut path) = (operands[0], &operands[1..]);
    for _ in 0..MAX_ELEMENTS {
        let Some((Op::InsertValue, [rest, member, place @ ..])) = f.editor.definition(aggregate) else {
            break;
        };
        match path.strip_prefix(place) {
            Some([]) => return Some(*member),
            Some(inside) => (aggregate, path) = (*member, inside),
            None if place.starts_with(path) => return None,
            None => aggregate = *rest,
        }
    }
    let ctx = &mut f.editor.module.ctx;
    path.iter()
        .try_fold(aggregate.as_const()?, |whole, index| ctx.element(whole, index.as_index()?.into()))
        .map(Value::from)
}
