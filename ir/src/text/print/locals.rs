//! How the arguments, blocks and results of one function are spelt.

use std::sync::OnceLock;

use hashbrown::HashMap;

use crate::text::output::{Numeral, Output, Piece};
use crate::{Body, InstId, Op, TypeId, Value, ValueMap};

/// A local value as an operand.
#[derive(Clone, Copy)]
pub(super) struct Local {
    /// With its sigil. Empty for a name that is too long, and for anything that is no local value.
    pub(super) text: Piece,
    pub(super) ty: TypeId,
}

pub(super) struct Locals {
    values: ValueMap<Local>,
    /// Holds each name while it is spelt.
    buffer: Output,
    /// For [`Locals::unwinder`], which few functions need.
    unwinders: OnceLock<HashMap<InstId, InstId>>,
}

impl Default for Locals {
    fn default() -> Self {
        let absent = Local { text: Piece::EMPTY, ty: TypeId::VOID };
        Locals {
            values: ValueMap::new(absent, std::iter::empty()),
            buffer: Output::default(),
            unwinders: OnceLock::new(),
        }
    }
}

impl Locals {
    /// Numbers the unnamed values of a body, and forgets those of the last.
    pub(super) fn enter(&mut self, body: &Body) {
        self.unwinders.take();
        self.values.enter(body);
        let mut next = 0;
        for (number, &ty) in (0..).zip(body.params()) {
            self.add(body, Value::arg(number), ty, &mut next);
        }
        for &block in &body.layout {
            self.add(body, block.into(), TypeId::LABEL, &mut next);
            for &inst in body.insts(block).iter().filter(|&&inst| body[inst].ty != TypeId::VOID) {
                self.add(body, inst.into(), body[inst].ty, &mut next);
            }
        }
    }

    #[inline(always)]
    fn add(&mut self, body: &Body, value: Value, ty: TypeId, next: &mut u32) {
        if body.has_names() && !body.name(value).is_empty() {
            return self.add_named(body.name(value), value, ty);
        }
        self.values.set(value, Local { text: Numeral::new(*next).after(b'%'), ty });
        *next += 1;
    }

    #[inline(never)]
    fn add_named(&mut self, name: &[u8], value: Value, ty: TypeId) {
        self.buffer.0.clear();
        self.buffer.char(b'%').name(name);
        self.values.set(value, Local { text: Piece::new(&self.buffer.0).unwrap_or(Piece::EMPTY), ty });
    }

    #[inline(always)]
    pub(super) fn get(&self, value: Value) -> &Local {
        self.values.get_ref(value)
    }

    /// The first `invoke` that unwinds to the block of `pad`.
    pub(super) fn unwinder(&self, body: &Body, pad: InstId) -> Option<InstId> {
        let find = || {
            let mut unwinders = HashMap::new();
            let terminators = body.layout.iter().filter_map(|&block| body.terminator(block));
            for invoke in terminators.filter(|&inst| matches!(body[inst].op, Op::Invoke(_))) {
                let insts = body.call_operands(invoke).targets[1]
                    .as_block()
                    .map_or(&[][..], |block| body.insts(block));
                if insts.first().is_some_and(|first| !unwinders.contains_key(first)) {
                    unwinders.extend(insts.iter().map(|&inst| (inst, invoke)));
                }
            }
            unwinders
        };
        self.unwinders.get_or_init(find).get(&pad).copied()
    }
}
