//! Addresses, and loads from constants.

use bcforge_ir::{ConstGep, ConstId, Constant, Flags, Linkage, Op, Type, TypeId, Value};

use super::{Folder, Site};

pub(super) fn zero_offset(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let is_zero = |index: &Value| index.as_const().is_some_and(|id| f.editor.ctx().constants.is_zero(id));
    (f.editor.body.operands(site.inst)[1..].iter().all(is_zero) && f.editor.type_of(site.a) == site.ty)
        .then_some(site.a)
}

/// A constant offset from a global. Only one level is folded, since the nesting of constants is limited.
pub(super) fn constant_address(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let (Op::Gep(source), Some(_)) = (site.op, f.editor.module.as_global(site.a)) else { return None };
    f.editor.constant_step(site.inst.into())?;
    let operands =
        f.editor.body.operands(site.inst).iter().map(|operand| operand.as_const()).collect::<Option<_>>()?;
    Some(f.editor.module.ctx.gep(ConstGep { source, flags: site.flags, in_range: None, operands }).into())
}

/// Two constant offsets in a row.
pub(super) fn merge_offsets(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let (Op::Gep(_), &[base, ..]) = f.editor.definition(site.a)? else { return None };
    let (first, second) = (f.editor.constant_step(site.a)?, f.editor.constant_step(site.inst.into())?);
    let bits = f.editor.module.data_layout.index_bits(f.editor.space_of(site.inst.into())?);
    // Small steps cannot wrap at the width of an index, so what both promise holds for their sum.
    let [first, second] = [first, second].map(|step| i32::try_from(step).ok().filter(|_| bits >= i32::BITS));
    let (sum, both) = (first?.checked_add(second?)?, site.flags & f.flags(site.a));
    let flags = if first? >= 0 && second? >= 0 { both } else { Flags::NONE };
    let ctx = &mut f.editor.module.ctx;
    let index_type = ctx.types.int(bits);
    let index = ctx.signed_int(index_type, sum.into());
    Some(f.build(Op::Gep(TypeId::I8), site.ty, flags, &[base, index.into()]))
}

/// A load of a whole member of a constant variable.
pub(super) fn load_of_constant(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let global = &f.editor.module.globals[f.editor.module.as_global(f.editor.object_of(site.a))?];
    let variable = global.as_variable().filter(|it| it.is_constant && !it.externally_initialized)?;
    let is_final = !global.linkage.is_interposable() && global.linkage != Linkage::Appending;
    let (pointer, ty) = f.editor.simple_access(site.inst).filter(|_| is_final)?;
    let place = f.editor.place(pointer, ty);
    let base = match f.editor.constant(place.base)? {
        Constant::Cast(_, inner) => *inner,
        _ => place.base.as_const()?,
    };
    let offset = u64::try_from(place.offset).ok().filter(|_| base == global.address())?;
    member_at(f, variable.initializer?, offset, ty).map(Value::from)
}

fn member_at(f: &mut Folder<'_, '_>, mut whole: ConstId, mut offset: u64, wanted: TypeId) -> Option<ConstId> {
    loop {
        let (types, ty) = (f.editor.types(), f.editor.ctx().constants.ty(whole));
        let (index, start) = match types[ty] {
            _ if ty == wanted && offset == 0 => {
                return Some(whole).filter(|_| !f.editor.is_undefined(whole.into()));
            }
            Type::Array { element, .. } => {
                let size = f.editor.alloc_size(element);
                (offset.checked_div(size)?, offset - offset % size)
            }
            Type::Struct(_) => {
                let offsets = f.editor.module.data_layout.field_offsets(types, ty);
                let index = offsets.partition_point(|&start| start <= offset).checked_sub(1)?;
                (index as u64, offsets[index])
            }
            _ => return None,
        };
        (whole, offset) = (f.editor.module.ctx.element(whole, index)?, offset - start);
    }
}
