//! Takes IR types apart.

use bcforge_ir::{FloatKind, Type, TypeId};
use smallvec::SmallVec;

use super::Lowerer;
use super::bits::{Scalar, Shape};
use crate::abi::space;
use crate::error::{Fault, Result};
use crate::limits::{MAX_INTEGER_BITS, MAX_VALUE_WORDS};
use crate::lir::Words;

/// A scalar or vector within a value of any type.
#[derive(Clone, Copy, Debug)]
pub(super) struct Leaf {
    pub shape: Shape,
    /// Where it lies in memory, in bytes.
    pub offset: u64,
}

impl Lowerer<'_> {
    fn refuse_type(&self, ty: TypeId) -> Fault {
        Fault::unsupported(format!("the type {}", bcforge_ir::text::type_to_string(self.ctx, ty)))
    }

    pub(super) fn shape(&self, ty: TypeId) -> Result<Shape> {
        let scalar = match self.ctx.types[self.ctx.types.scalar(ty)] {
            Type::Int(bits) if bits > MAX_INTEGER_BITS => {
                return Err(Fault::limit(format!("an integer has more than {MAX_INTEGER_BITS} bits")));
            }
            Type::Int(bits) => Scalar { bits, float: None, is_fat_pointer: false },
            Type::Float(kind) => Scalar { bits: kind.bits(), float: Some(kind), is_fat_pointer: false },
            Type::Ptr(space::BUFFER_STRIDED_POINTER) => {
                return Err(self.refuse_type(ty));
            }
            Type::Ptr(space) => Scalar {
                bits: self.program.layout.pointer_bits(space),
                float: None,
                is_fat_pointer: space == space::BUFFER_FAT_POINTER,
            },
            _ => return Err(self.refuse_type(ty)),
        };
        match self.ctx.types.vector_shape(ty) {
            Some((_, true)) => Err(self.refuse_type(ty)),
            Some((len, _)) if len as usize * scalar.words() > MAX_VALUE_WORDS => Err(too_large()),
            len => Ok(Shape { scalar, len: len.map_or(1, |(len, _)| len as usize) }),
        }
    }

    /// The kind of a floating-point scalar that can be computed with, and not just moved.
    pub(super) fn real_kind(&self, scalar: Scalar) -> Result<FloatKind> {
        match scalar.float {
            Some(kind) if kind.bits() <= 64 => Ok(kind),
            Some(kind) => Err(Fault::unsupported(format!("arithmetic on {}", kind.keyword()))),
            None => Err(Fault::invalid("an operand must be a floating-point number")),
        }
    }

    /// `void` and `token` have none.
    pub(super) fn leaves(&self, ty: TypeId) -> Result<SmallVec<[Leaf; 1]>> {
        match self.ctx.types[ty] {
            Type::Void | Type::Token => Ok(SmallVec::new()),
            Type::Struct(_) | Type::Array { .. } => self.aggregate_leaves(ty).map(SmallVec::from_vec),
            _ => match self.shape(ty)? {
                shape if shape.words() > MAX_VALUE_WORDS => Err(too_large()),
                shape => Ok(SmallVec::from_buf([Leaf { shape, offset: 0 }])),
            },
        }
    }

    fn aggregate_leaves(&self, ty: TypeId) -> Result<Vec<Leaf>> {
        let (types, layout) = (&self.ctx.types, &self.program.layout);
        let (mut leaves, mut words) = (Vec::new(), 0);
        let mut work = vec![(ty, 0)];
        while let Some((ty, offset)) = work.pop() {
            match types[ty] {
                Type::Void | Type::Token => {}
                Type::Struct(ref structure) => {
                    let offsets = layout.field_offsets(types, ty);
                    work.extend(
                        structure.fields.iter().zip(&*offsets).rev().map(|(&field, at)| (field, offset + at)),
                    );
                }
                Type::Array { len, .. } if len > MAX_VALUE_WORDS as u64 => return Err(too_large()),
                Type::Array { element, len } => {
                    let stride = layout.alloc_size(types, element);
                    work.extend(
                        (0..len).rev().filter(|_| stride > 0).map(|index| (element, offset + index * stride)),
                    );
                }
                _ => {
                    leaves.push(Leaf { shape: self.shape(ty)?, offset });
                    words += leaves[leaves.len() - 1].shape.words();
                }
            }
            if words > MAX_VALUE_WORDS {
                return Err(too_large());
            }
        }
        Ok(leaves)
    }

    pub(super) fn word_count(&self, ty: TypeId) -> Result<usize> {
        Ok(self.leaves(ty)?.iter().map(|leaf| leaf.shape.words()).sum())
    }

    /// A value of type `ty` that is all zeros, or undefined.
    pub(super) fn blank(&mut self, ty: TypeId, is_zero: bool) -> Result<Words> {
        let mut words = Words::new();
        for Leaf { shape, .. } in &self.leaves(ty)? {
            let word = if is_zero && shape.scalar.bits > 1 {
                self.b.constant(0)
            } else {
                self.b.undef(shape.scalar.bits == 1)
            };
            words.reserve(shape.words());
            (0..shape.words()).for_each(|_| words.push(word));
        }
        Ok(words)
    }
}

fn too_large() -> Fault {
    Fault::limit(format!("a value needs more than {MAX_VALUE_WORDS} registers"))
}
