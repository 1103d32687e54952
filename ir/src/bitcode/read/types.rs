//! The type table.

use bcforge_bitstream::codes::types::*;
use bcforge_bitstream::{BlockHeader, Reader};
use hashbrown::{HashMap, HashSet};

use super::LazyModule;
use super::records::{Fields, check_name, each_record, require, unknown};
use crate::error::{Error, Result};
use crate::limits::{MAX_ADDRESS_SPACE, MAX_INTEGER_BITS};
use crate::{FloatKind, FunctionType, Name, TargetType, Type, TypeId, TypeList};

#[derive(Default)]
struct TypeBlock {
    /// The name for the next structure or target type.
    name: Vec<u8>,
    names_taken: HashSet<Name>,
    /// The structures that were used before their record.
    forward: HashMap<u64, TypeId>,
}

pub(super) fn address_space(field: u64) -> Result<u32> {
    require(field <= MAX_ADDRESS_SPACE.into(), "an address space must be below 2^24").map(|()| field as u32)
}

impl<'a> LazyModule<'a> {
    pub(super) fn type_block(&mut self, reader: &mut Reader<'a>, block: &BlockHeader) -> Result<()> {
        require(self.tables.types.len() == 0, "the module has a second type table")?;
        let mut state = TypeBlock::default();
        each_record(reader, block, |code, fields, _| self.type_record(&mut state, code, fields))?;
        require(state.forward.is_empty(), "a type is used but is not in the table, or is not a structure")?;
        self.module.ctx.types.check_all(&self.budget).map_err(|(_, cause)| Error::new(cause))
    }

    fn type_record(&mut self, state: &mut TypeBlock, code: u32, mut fields: Fields<'_>) -> Result<()> {
        let (ty, parts) = match code {
            TYPE_CODE_NUMENTRY => return Ok(()),
            TYPE_CODE_STRUCT_NAME => {
                state.name = fields.bytes();
                return Ok(());
            }
            TYPE_CODE_STRUCT_NAMED | TYPE_CODE_OPAQUE => return self.identified_struct(state, code, fields),
            TYPE_CODE_POINTER => {
                self.tables.types.has_typed_pointers = true;
                let pointee = fields.take(1)?.0;
                (Type::Ptr(address_space(fields.or_zero())?), pointee)
            }
            TYPE_CODE_ARRAY | TYPE_CODE_VECTOR => {
                let (len, part) = (fields.next()?, fields.take(1)?.0);
                let element = self.part_types(state, part)?[0];
                if code == TYPE_CODE_ARRAY {
                    (Type::Array { element, len }, part)
                } else {
                    let len =
                        len.try_into().map_err(|_| Error::new("a vector has more than 2^32 elements"))?;
                    (Type::Vector { element, len, scalable: fields.or_zero() != 0 }, part)
                }
            }
            TYPE_CODE_STRUCT_ANON => {
                let packed = fields.next()? != 0;
                (Type::literal_struct(&self.part_types(state, fields.0)?, packed), fields.0)
            }
            TYPE_CODE_FUNCTION | TYPE_CODE_FUNCTION_OLD => {
                let variadic = fields.next()? != 0;
                fields.take((code == TYPE_CODE_FUNCTION_OLD).into())?;
                require(!fields.is_empty(), "a function type has no result")?;
                let mut params = self.part_types(state, fields.0)?;
                (Type::Function(FunctionType { result: params.remove(0), params, variadic }), fields.0)
            }
            TYPE_CODE_TARGET_TYPE => {
                let parts = fields.counted()?.0;
                let types = self.part_types(state, parts)?.to_vec();
                let ints = fields.0.iter().map(|&int| u32::try_from(int)).collect::<Result<_, _>>();
                let ints =
                    ints.map_err(|_| Error::new("a target type's parameter does not fit in 32 bits"))?;
                (
                    Type::Target(Box::new(TargetType {
                        name: std::mem::take(&mut state.name).into(),
                        types,
                        ints,
                    })),
                    parts,
                )
            }
            _ => (simple_type(code, fields)?, &[][..]),
        };
        let types = &mut self.module.ctx.types;
        types.check_parts(&ty).map_err(Error::new)?;
        let id = types.intern(ty);
        self.tables.types.push(id, parts);
        Ok(())
    }

    /// Only a structure can be used before its record.
    fn part_types(&mut self, state: &mut TypeBlock, indices: &[u64]) -> Result<TypeList> {
        let types = &mut self.module.ctx.types;
        let part = |&index: &u64| match self.tables.types.get(index) {
            Ok(ty) => ty.id,
            Err(_) => *state.forward.entry(index).or_insert_with(|| types.new_struct(Name::EMPTY)),
        };
        Ok(indices.iter().map(part).collect())
    }

    fn identified_struct(&mut self, state: &mut TypeBlock, code: u32, mut fields: Fields<'_>) -> Result<()> {
        let packed = fields.next()? != 0;
        let parts = self.part_types(state, fields.0)?;
        let ctx = &mut self.module.ctx;
        let id = state
            .forward
            .remove(&(self.tables.types.len() as u64))
            .unwrap_or_else(|| ctx.types.new_struct(Name::EMPTY));
        let written = std::mem::take(&mut state.name);
        let mut name = ctx.names.intern(&written);
        while !name.is_empty() && !state.names_taken.insert(name) {
            name = ctx.names.intern(&[&written[..], format!(".{}", ctx.names.len()).as_bytes()].concat());
        }
        check_name(&written)?;
        ctx.types.set_name(id, name);
        if code == TYPE_CODE_STRUCT_NAMED {
            ctx.types.check_parts(&Type::literal_struct(&parts, packed)).map_err(Error::new)?;
            ctx.types.set_fields(id, &parts, packed);
        }
        self.tables.types.push(id, fields.0);
        Ok(())
    }
}

fn simple_type(code: u32, mut fields: Fields<'_>) -> Result<Type> {
    Ok(match code {
        TYPE_CODE_VOID => Type::Void,
        TYPE_CODE_LABEL => Type::Label,
        TYPE_CODE_METADATA => Type::Metadata,
        TYPE_CODE_TOKEN => Type::Token,
        TYPE_CODE_X86_AMX => Type::X86Amx,
        TYPE_CODE_X86_MMX => Type::Vector { element: TypeId::I64, len: 1, scalable: false },
        TYPE_CODE_OPAQUE_POINTER => Type::Ptr(address_space(fields.next()?)?),
        TYPE_CODE_INTEGER => {
            let bits = fields.next()?;
            require((1..=MAX_INTEGER_BITS.into()).contains(&bits), "an integer has from 1 to 2^23 bits")?;
            Type::Int(bits as u32)
        }
        _ => Type::Float(FloatKind::from_code(code.into()).ok_or_else(|| unknown("the kind of type", code))?),
    })
}
