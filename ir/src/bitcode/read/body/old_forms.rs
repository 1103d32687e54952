//! What was one instruction or one constant in an old file, and is now several instructions.

use hashbrown::HashMap;

use super::super::records::require;
use super::super::tables::FileType;
use super::Decoder;
use crate::error::Result;
use crate::limits::MAX_EXPANSION;
use crate::model::interner::Span;
use crate::{BlockId, CastOp, Inst, InstId, Op, TypeId, Value};

#[derive(Default)]
pub(super) struct OldForms {
    /// Whether the instruction being decoded needs any of this.
    pub(super) is_needed: bool,
    /// Where in the operand pool it has retired expressions.
    retired: Vec<usize>,
    /// It is a `bitcast` between address spaces.
    is_bitcast: bool,
    /// It is a `cmpxchg` that gives only the old value.
    is_plain_exchange: bool,
    /// The retired expressions that phis take: the phi's block, and the place in the operand pool.
    in_phis: Vec<(BlockId, usize)>,
}

impl OldForms {
    #[cold]
    pub(super) fn note_retired(&mut self, position: usize) {
        self.is_needed = true;
        self.retired.push(position);
    }

    pub(super) fn note_bitcast(&mut self) {
        (self.is_needed, self.is_bitcast) = (true, true);
    }

    pub(super) fn note_plain_exchange(&mut self) {
        (self.is_needed, self.is_plain_exchange) = (true, true);
    }
}

impl Decoder<'_> {
    /// Emits what must come before `inst`, and returns the instruction that gives the result.
    #[cold]
    pub(super) fn upgrade_instruction(
        &mut self,
        mut inst: Inst,
        mut ty: FileType,
    ) -> Result<(Inst, FileType)> {
        self.old.is_needed = false;
        for position in std::mem::take(&mut self.old.retired) {
            if inst.op == Op::Phi {
                self.old.in_phis.push((self.block, position));
            } else if inst.operands.range().contains(&position) {
                self.out.body.operands[position] = self.expand_here(self.out.body.operands[position])?;
            }
        }
        let is_bitcast = std::mem::take(&mut self.old.is_bitcast);
        if is_bitcast {
            let integer = self.ctx.exclusive()?.types.shaped_like(inst.ty, TypeId::I64);
            let first =
                self.out.body.insts.push(Inst { op: Op::Cast(CastOp::PtrToInt), ty: integer, ..inst });
            inst = Inst {
                op: Op::Cast(CastOp::IntToPtr),
                operands: Span::push(&mut self.out.body.operands, &[first.into()]),
                ..inst
            };
        }
        if std::mem::take(&mut self.old.is_plain_exchange) {
            ty = ty.within(self.ctx.types.element(inst.ty, 0).unwrap_or(inst.ty));
            let operands = [self.out.body.insts.push(inst).into(), Value::index(0)];
            inst = Inst {
                op: Op::ExtractValue,
                ty: ty.id,
                operands: Span::push(&mut self.out.body.operands, &operands),
                ..inst
            };
        }
        Ok((inst, ty))
    }

    /// `value`, or if it is a retired expression, the result of new instructions that compute it.
    pub(super) fn expand_here(&mut self, value: Value) -> Result<Value> {
        self.expand(value, &mut HashMap::new())
    }

    fn expand(&mut self, value: Value, done: &mut HashMap<u32, Value>) -> Result<Value> {
        let Some(index) = value.as_index() else { return Ok(value) };
        if let Some(&result) = done.get(&index) {
            return Ok(result);
        }
        let retired = &self.tables.retired[index as usize];
        self.out.expanded += 16 * retired.operands.len() as u64;
        require(
            self.out.expanded < MAX_EXPANSION.into(),
            "old constant expressions expand to too many instructions",
        )?;
        // Expanding counts against the module's budget, which is checked between functions that are decoded alone.
        self.ctx.exclusive()?;
        let operands: Vec<Value> =
            retired.operands.iter().map(|&operand| self.expand(operand, done)).collect::<Result<_>>()?;
        let mut result: Value = self.ctx.exclusive()?.poison(retired.ty).into();
        if retired.is_aggregate {
            for (position, element) in (0..).zip(operands) {
                let lane = self.ctx.exclusive()?.int(TypeId::I32, position.into()).into();
                let place = if retired.op == Op::InsertValue { Value::index(position) } else { lane };
                result = self.out.body.new_inst(retired.op, retired.ty, &[result, element, place]).into();
                self.give_name(result, b"constexpr.ins");
            }
        } else {
            let inst = self.out.body.new_inst(retired.op, retired.ty, &operands);
            self.out.body[inst].flags = retired.flags;
            result = inst.into();
            self.give_name(result, b"constexpr");
        }
        done.insert(index, result);
        Ok(result)
    }

    /// Computes the retired expressions that phis take, each in a new block on its edge.
    pub(super) fn expand_in_phis(&mut self) -> Result<()> {
        let mut edges: Vec<(BlockId, BlockId, BlockId)> = Vec::new();
        let mut by_ends: HashMap<(BlockId, BlockId), (BlockId, HashMap<u32, Value>)> = HashMap::new();
        for (to, position) in std::mem::take(&mut self.old.in_phis) {
            let Some(from) = self.out.body.operands[position + 1].as_block() else { continue };
            let (edge, done) = by_ends.entry((from, to)).or_insert_with(|| {
                let edge = self.out.body.new_block();
                self.give_name(edge.into(), b"phi.constexpr");
                edges.push((from, edge, to));
                (edge, HashMap::new())
            });
            let first = self.out.body.inst_count() as u32;
            self.out.body.operands[position] = self.expand(self.out.body.operands[position], done)?;
            let end = self.out.body.inst_count() as u32;
            self.out.body.insts_mut(*edge).extend((first..end).map(InstId));
        }
        if !edges.is_empty() {
            self.insert_edge_blocks(&edges);
        }
        Ok(())
    }

    fn insert_edge_blocks(&mut self, edges: &[(BlockId, BlockId, BlockId)]) {
        let body = &mut self.out.body;
        let between: HashMap<(BlockId, BlockId), BlockId> =
            edges.iter().map(|&(from, edge, to)| ((from, to), edge)).collect();
        for block in body.layout.clone() {
            for inst in body.insts(block).to_vec() {
                let is_phi = body[inst].op == Op::Phi;
                for operand in body.operands_mut(inst) {
                    let ends =
                        operand.as_block().map(|other| if is_phi { (other, block) } else { (block, other) });
                    *operand = ends.and_then(|ends| between.get(&ends)).map_or(*operand, |&edge| edge.into());
                }
            }
        }
        let mut order: Vec<(BlockId, BlockId)> = Vec::new();
        for &(_, edge, to) in edges {
            body.append(edge, Op::Br, TypeId::VOID, &[to.into()]);
            order.push((to, edge));
        }
        order.extend(body.layout.iter().map(|&block| (block, block)));
        order.sort_by_key(|&(before, _)| before);
        body.layout = order.into_iter().map(|(_, block)| block).collect();
        body.use_list_orders.clear();
    }
}
