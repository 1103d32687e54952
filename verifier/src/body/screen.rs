//! Sets aside the instructions that must get the same verdict as an earlier one.
//!
//! The rules for most instructions look only at the operation and at the types of the result and the operands.
//! Such a *form* recurs thousands of times, so only its first instance is kept for the rules. Blocks are visited
//! down the dominator tree, and a value has a type only while it may be used. An operand that breaks a rule of its
//! own therefore makes a form that is never remembered.
//!
//! A form is remembered before the rules have seen it. So after any fault the screen must not be used again.

use bcforge_ir::analysis::Dominators;
use bcforge_ir::{Access, BlockId, Body, Call, InstId, Op, TypeId, Value, ValueMap};
use cranelift_entity::EntityRef;

use crate::calls;
use crate::facts::Facts;

/// In place of the type of an operand that needs the rules.
const UNUSABLE: u32 = u32::MAX;

/// The bounds on how many forms are remembered.
const FEWEST_FORMS: usize = 16;
const MOST_FORMS: usize = 4096;

/// All that the rules ask of an instruction. The default is no instruction's.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Form {
    /// The kind of operation in the low byte, and its details above.
    operation: u64,
    result: u32,
    operands: [u32; 3],
}

impl Form {
    #[inline(always)]
    fn hash(&self) -> usize {
        const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
        let [first, second, third] = self.operands.map(u64::from);
        let packed = self.operation ^ u64::from(self.result) << 40 ^ first << 16 ^ second << 28 ^ third << 50;
        (packed.wrapping_mul(ODD) >> (u64::BITS - MOST_FORMS.ilog2())) as usize
    }
}

#[inline(always)]
fn access_bits(access: Access) -> u32 {
    let Access { align: _, volatile, ordering, scope } = access;
    u32::from(volatile) | (ordering as u32) << 8 | u32::from(scope == bcforge_ir::SyncScope::SYSTEM) << 16
}

pub struct Screen {
    types: ValueMap<u32>,
    /// By hash. The length is a power of two.
    forms: Vec<Form>,
    /// The blocks that dominate the current one, outermost first.
    open: Vec<BlockId>,
    kept: Vec<InstId>,
}

impl Screen {
    /// A screen for a module with so many instructions.
    pub fn new(facts: &Facts<'_>, size: usize) -> Self {
        let constants = &facts.ctx.constants;
        let usable_type = |id| match constants.ty(id) {
            TypeId::X86_AMX => UNUSABLE,
            _ if facts.flawed_constants.contains(id) => UNUSABLE,
            ty => ty.as_u32(),
        };
        Screen {
            types: ValueMap::new(UNUSABLE, constants.ids().map(usable_type)),
            forms: vec![Form::default(); size.clamp(FEWEST_FORMS, MOST_FORMS).next_power_of_two()],
            open: Vec::new(),
            kept: Vec::new(),
        }
    }

    /// The instructions that the rules must see. The blocks and their terminators have a sound shape, and there
    /// are no `dominators` only if there is one block.
    #[inline(never)]
    pub fn sift(
        &mut self,
        facts: &Facts<'_>,
        body: &Body,
        needs_locations: bool,
        dominators: Option<&Dominators>,
    ) -> &[InstId] {
        self.kept.clear();
        self.open.clear();
        self.types.enter(body);
        for (number, ty) in (0..).zip(body.params()) {
            self.types.set(Value::arg(number), ty.as_u32());
        }
        for &block in dominators.map_or(&body.layout[..], Dominators::preorder) {
            let parent = dominators.and_then(|tree| tree.parent(block));
            while let Some(closed) = self.open.pop_if(|open| Some(*open) != parent) {
                body.insts(closed).iter().for_each(|&inst| self.types.set(inst.into(), UNUSABLE));
            }
            self.open.push(block);
            self.sift_block(facts, body, needs_locations, block);
        }
        if let Some(tree) = dominators.filter(|tree| tree.preorder().len() < body.layout.len()) {
            let unreachable = body.layout.iter().filter(|&&block| !tree.is_reachable(block));
            self.kept.extend(unreachable.flat_map(|&block| body.insts(block)));
        }
        &self.kept
    }

    #[inline(always)]
    fn sift_block(&mut self, facts: &Facts<'_>, body: &Body, needs_locations: bool, block: BlockId) {
        for &id in body.insts(block) {
            let (inst, operands) = (&body[id], body.operands(id));
            let is_familiar = match (inst.op, operands) {
                (Op::Binary(op), &[left, right]) => self.recalls(1, op as u32, inst.ty, [left, right]),
                (Op::Cast(op), &[value]) => self.recalls(2, op as u32, inst.ty, [value]),
                (Op::ICmp(_), &[left, right]) => self.recalls(3, 0, inst.ty, [left, right]),
                (Op::FCmp(_), &[left, right]) => self.recalls(4, 0, inst.ty, [left, right]),
                (Op::Select, &[condition, left, right]) => {
                    self.recalls(5, 0, inst.ty, [condition, left, right])
                }
                (Op::FNeg, &[value]) => self.recalls(6, 0, inst.ty, [value]),
                (Op::ExtractElement, &[vector, lane]) => self.recalls(7, 0, inst.ty, [vector, lane]),
                (Op::InsertElement, &[vector, value, lane]) => {
                    self.recalls(8, 0, inst.ty, [vector, value, lane])
                }
                (Op::Load(access), &[pointer]) => self.recalls(9, access_bits(access), inst.ty, [pointer]),
                (Op::Store(access), &[value, pointer]) => {
                    self.recalls(10, access_bits(access), inst.ty, [value, pointer])
                }
                // Further indices may have to be constants.
                (Op::Gep(source), &[base, index]) => {
                    self.recalls(11, source.as_u32(), inst.ty, [base, index])
                }
                (Op::Br, &[_]) => self.recalls(12, 0, inst.ty, []),
                (Op::Br, &[condition, _, _]) => self.recalls(13, 0, inst.ty, [condition]),
                (Op::Call(call), &[callee, ref arguments @ ..]) => {
                    (!needs_locations || body.location(id).is_some())
                        && self.fit(facts, call, arguments)
                        && self.recalls_call(facts, call, callee, inst.ty)
                }
                // Where its result may be used depends on an edge.
                (Op::Invoke(_), _) => {
                    self.kept.push(id);
                    continue;
                }
                _ => false,
            };
            if !is_familiar {
                self.kept.push(id);
            }
            self.types.set(id.into(), inst.ty.as_u32());
        }
    }

    /// Whether an instruction of this form was met before. `kind` tells the arms above apart.
    #[inline(always)]
    fn recalls<const N: usize>(
        &mut self,
        kind: u8,
        details: u32,
        result: TypeId,
        operands: [Value; N],
    ) -> bool {
        let mut form = Form {
            operation: u64::from(kind) | u64::from(details) << 8,
            result: result.as_u32(),
            operands: [0; 3],
        };
        for (ty, operand) in form.operands.iter_mut().zip(operands) {
            *ty = self.types.get(operand);
        }
        self.recalls_form(form, || !form.operands.contains(&UNUSABLE))
    }

    #[inline(always)]
    fn recalls_form(&mut self, form: Form, is_whole: impl FnOnce() -> bool) -> bool {
        let index = form.hash() & (self.forms.len() - 1);
        let is_known = self.forms[index] == form;
        if !is_known && is_whole() {
            self.forms[index] = form;
        }
        is_known
    }

    /// Whether there is one usable argument of the right type for each parameter, and nothing else.
    #[inline(always)]
    fn fit(&self, facts: &Facts<'_>, call: Call, arguments: &[Value]) -> bool {
        facts.types.as_function(call.ty).is_some_and(|signature| {
            signature.params.len() == arguments.len()
                && signature
                    .params
                    .iter()
                    .zip(arguments)
                    .all(|(ty, &argument)| self.types.get(argument) == ty.as_u32())
        })
    }

    #[inline(always)]
    fn recalls_call(&mut self, facts: &Facts<'_>, call: Call, callee: Value, result: TypeId) -> bool {
        const KIND: u64 = 14;
        let Some(callee) = callee.as_const() else { return false };
        let Call { ty, attributes, convention, tail } = call;
        let form = Form {
            operation: KIND | (tail as u64) << 8 | u64::from(convention.0) << 48,
            result: result.as_u32(),
            operands: [callee.index() as u32, attributes.index() as u32, ty.as_u32()],
        };
        self.recalls_form(form, || calls::is_self_contained(facts, call, callee))
    }
}
