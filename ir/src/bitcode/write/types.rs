//! The type table.

use bcforge_bitstream::Op::{Array, Char6, Fixed, Vbr};
use bcforge_bitstream::codes::block::TYPE_BLOCK_ID_NEW;
use bcforge_bitstream::codes::types::*;

use super::ModuleWriter;
use super::abbreviations::{ByCode, WIDE, type_field};
use crate::version::since;
use crate::{Type, TypeId};

impl ModuleWriter<'_> {
    pub(super) fn types(&mut self) {
        let ty = type_field(self.numbers.types.len());
        self.out.enter(TYPE_BLOCK_ID_NEW, WIDE);
        let abbreviations = ByCode::define(
            &mut self.out,
            &[
                (TYPE_CODE_FUNCTION, &[Fixed(1), Array, ty]),
                (TYPE_CODE_STRUCT_ANON, &[Fixed(1), Array, ty]),
                (TYPE_CODE_STRUCT_NAMED, &[Fixed(1), Array, ty]),
                (TYPE_CODE_STRUCT_NAME, &[Array, Char6]),
                (TYPE_CODE_STRUCT_NAME, &[Array, Fixed(8)]),
                (TYPE_CODE_ARRAY, &[Vbr(8), ty]),
            ],
        );
        self.out.record(TYPE_CODE_NUMENTRY, &[self.numbers.types.len() as u64]);
        for &id in &self.numbers.types {
            let name = match &self.module.ctx.types[id] {
                Type::Struct(structure) => &self.module.ctx.names[structure.name.unwrap_or_default()],
                Type::Target(target) => &target.name,
                _ => &[][..],
            };
            if !name.is_empty() {
                abbreviations.write(&mut self.out, TYPE_CODE_STRUCT_NAME, name);
            }
            let code = self.type_record(id);
            abbreviations.write(&mut self.out, code, &self.fields);
            self.fields.clear();
        }
        self.out.leave();
    }

    fn type_record(&mut self, id: TypeId) -> u32 {
        let ty = &self.module.ctx.types[id];
        let has_pointees = !self.numbers.version.has(since::OPAQUE_POINTERS);
        let (code, first) = match ty {
            Type::Void => (TYPE_CODE_VOID, None),
            Type::Label => (TYPE_CODE_LABEL, None),
            Type::Metadata => (TYPE_CODE_METADATA, None),
            Type::Token => (TYPE_CODE_TOKEN, None),
            Type::X86Amx => (TYPE_CODE_X86_AMX, None),
            Type::Float(kind) => (kind.code() as u32, None),
            Type::Int(bits) => (TYPE_CODE_INTEGER, Some((*bits).into())),
            Type::Ptr(_) if has_pointees => (TYPE_CODE_POINTER, Some(self.numbers.ty(TypeId::I8))),
            Type::TypedPtr { .. } => (TYPE_CODE_POINTER, None),
            Type::Ptr(space) => (TYPE_CODE_OPAQUE_POINTER, Some((*space).into())),
            Type::Array { len, .. } => (TYPE_CODE_ARRAY, Some(*len)),
            Type::Vector { len, .. } => (TYPE_CODE_VECTOR, Some((*len).into())),
            Type::Struct(structure) if structure.opaque => (TYPE_CODE_OPAQUE, Some(0)),
            Type::Struct(structure) if ty.is_identified() => {
                (TYPE_CODE_STRUCT_NAMED, Some(structure.packed.into()))
            }
            Type::Struct(structure) => (TYPE_CODE_STRUCT_ANON, Some(structure.packed.into())),
            Type::Function(function) => (TYPE_CODE_FUNCTION, Some(function.variadic.into())),
            Type::Target(target) => (TYPE_CODE_TARGET_TYPE, Some(target.types.len() as u64)),
        };
        self.fields.extend(first.into_iter().chain(ty.children().map(|child| self.numbers.ty(child))));
        match ty {
            Type::Ptr(space) | Type::TypedPtr { space, .. } if has_pointees => {
                self.fields.push((*space).into())
            }
            Type::Vector { scalable: true, .. } => self.fields.push(1),
            Type::Target(target) => self.fields.extend(target.ints.iter().map(|&int| u64::from(int))),
            _ => {}
        }
        code
    }
}
