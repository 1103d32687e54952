//! Types.

use bcforge_ir::text::type_to_string;
use bcforge_ir::{FloatKind, TargetType, Type, TypeId};

use super::Generator;

impl Generator<'_> {
    pub(super) fn show(&self, ty: TypeId) -> String {
        type_to_string(&self.ctx, ty)
    }

    pub(super) fn int_type(&mut self) -> TypeId {
        let bits = self.dice.pick(&[32, 64, 1, 8, 16, 128, 7, 33, 200]);
        self.ctx.types.int(bits)
    }

    pub(super) fn float_type(&mut self) -> TypeId {
        self.ctx.types.intern(Type::Float(self.dice.pick(FloatKind::ALL)))
    }

    pub(super) fn pointer_type(&mut self) -> TypeId {
        self.ctx.types.ptr(self.dice.pick(&[0, 0, 0, 1, 5, 0xFF_FFFF]))
    }

    pub(super) fn scalar_type(&mut self) -> TypeId {
        self.dice.pick(&[Self::int_type, Self::float_type, Self::pointer_type])(self)
    }

    pub(super) fn vector_of(&mut self, element: TypeId, scalable: bool) -> TypeId {
        self.ctx.types.intern(Type::Vector { element, len: 1 + self.dice.below(4) as u32, scalable })
    }

    /// `element`, or at times a vector of it.
    pub(super) fn perhaps_vector(&mut self, element: TypeId) -> TypeId {
        match self.dice.below(6) {
            shape @ 4.. => self.vector_of(element, shape == 5),
            _ => element,
        }
    }

    /// A type of a fixed size, with aggregates nested up to `depth`.
    pub(super) fn sized_type(&mut self, depth: u32) -> TypeId {
        match self.dice.below(if depth == 0 { 4 } else { 7 }) {
            0..3 => self.scalar_type(),
            3 => {
                let element = self.scalar_type();
                self.vector_of(element, false)
            }
            4 => {
                let element = self.sized_type(depth - 1);
                self.ctx.types.array(element, self.dice.below(4) as u64)
            }
            5 if !self.structs.is_empty() => self.dice.pick(&self.structs),
            _ => self.struct_type(depth - 1),
        }
    }

    fn struct_type(&mut self, depth: u32) -> TypeId {
        let fields: Vec<TypeId> = (0..self.dice.below(4)).map(|_| self.sized_type(depth)).collect();
        let packed = self.dice.one_in(4);
        let literal = self.ctx.types.structure(&fields, packed);
        if !self.dice.one_in(2) {
            return literal;
        }
        let name = self.ctx.names.intern(format!("shape {}", self.structs.len()).as_bytes());
        let named = self.ctx.types.new_struct(name);
        self.ctx.types.set_fields(named, &fields, packed);
        self.definitions += &format!("{} = type {}\n", self.show(named), self.show(literal));
        self.structs.push(named);
        named
    }

    /// A type that a parameter or a result can have.
    pub(super) fn value_type(&mut self) -> TypeId {
        match self.dice.below(12) {
            11 => {
                let (types, ints) = (vec![self.scalar_type()], vec![self.dice.number() as u32]);
                self.ctx.types.intern(Type::Target(Box::new(TargetType {
                    name: b"spirv.Thing".as_slice().into(),
                    types,
                    ints,
                })))
            }
            10 => {
                let element = self.scalar_type();
                self.vector_of(element, true)
            }
            _ => self.sized_type(2),
        }
    }
}
