//! Branches, switches and phis.

use bcforge_ir::{self as ir, InstId, TypeId};

use super::Lowerer;
use super::bits::{Shape, words_for};
use crate::error::Result;
use crate::lir::{Edge, Predicate, Value, Words};

/// A switch is halved by ranges until a part has at most this many cases.
const LONGEST_CHAIN: usize = 4;

/// Vectors of narrow elements cross edges packed, or they would take a register for each element.
fn crosses_packed(shape: Shape) -> bool {
    shape.len > 1 && matches!(shape.scalar.bits, 8 | 16)
}

impl<'a> Lowerer<'a> {
    fn phis(&self, block: ir::BlockId) -> impl Iterator<Item = InstId> + use<'a> {
        let body = self.body;
        body.insts(block).iter().copied().take_while(move |&inst| body[inst].op == ir::Op::Phi)
    }

    fn packing(&self, ty: TypeId) -> Option<Shape> {
        self.ctx
            .types
            .vector_shape(ty)
            .and_then(|_| self.shape(ty).ok())
            .filter(|&shape| crosses_packed(shape))
    }

    pub(super) fn declare_phis(&mut self, block: ir::BlockId) -> Result<()> {
        for phi in self.phis(block) {
            self.incoming.extend(self.body.incoming(phi).map(|(value, from)| ((phi, from), value)));
            let mut like = self.blank(self.body[phi].ty, false).map_err(|fault| self.locate(fault, phi))?;
            like.truncate(
                self.packing(self.body[phi].ty).map_or(like.len(), |shape| words_for(shape.bits())),
            );
            self.results[phi] =
                like.iter().map(|&word| self.b.add_param(self.blocks[block], self.b.is_bool(word))).collect();
        }
        Ok(())
    }

    pub(super) fn receive_phis(&mut self, block: ir::BlockId) {
        for phi in self.phis(block) {
            if let Some(shape) = self.packing(self.body[phi].ty) {
                self.results[phi] = self.b.unpack(shape, &self.results[phi]);
            }
        }
    }

    /// The edge between two blocks, with the values for the target's phis.
    fn edge(&mut self, from: ir::BlockId, target: ir::Value) -> Result<Edge> {
        let target = target.as_block().expect("a branch names blocks");
        let args = self.join_all(self.phis(target), |this, phi| {
            let value = this.incoming[&(phi, from)];
            if this.packing(this.body[phi].ty).is_some() { this.packed(value) } else { this.value(value) }
        })?;
        Ok(Edge { target: self.blocks[target], args })
    }

    pub(super) fn branch(&mut self, block: ir::BlockId, operands: &[ir::Value]) -> Result<()> {
        let (condition, targets) = match *operands {
            [condition, if_true, if_false] => (self.value(condition)?[0], [if_true, if_false]),
            _ => (self.b.truth(true), [operands[0]; 2]),
        };
        let if_true = self.edge(block, targets[0])?;
        let if_false = if operands.len() == 1 { Edge::default() } else { self.edge(block, targets[1])? };
        self.b.branch(condition, if_true, if_false);
        Ok(())
    }

    pub(super) fn switch(&mut self, block: ir::BlockId, operands: &[ir::Value]) -> Result<()> {
        let (selector, shape) = self.shaped(operands[0])?;
        let selector = self.b.clean(&selector, shape.bits(), false);
        let default = self.edge(block, operands[1])?;
        let mut cases: Vec<(Words, Edge)> = Vec::new();
        for case in operands[2..].chunks(2) {
            let value = self.value(case[0])?;
            cases.push((self.b.clean(&value, shape.bits(), false), self.edge(block, case[1])?));
        }
        cases.sort_by_cached_key(|(value, _)| {
            value.iter().rev().map(|&word| self.b.as_const(word)).collect::<Vec<_>>()
        });
        self.dispatch(&selector, &cases, &default);
        Ok(())
    }

    /// `cases` are in ascending order.
    fn dispatch(&mut self, selector: &[Value], cases: &[(Words, Edge)], default: &Edge) {
        if cases.len() > LONGEST_CHAIN {
            let (below, above) = cases.split_at(cases.len() / 2);
            let is_below = self.b.compare_words(Predicate::Ult, selector, &above[0].0);
            let halves = [(self.b.new_block(), below), (self.b.new_block(), above)];
            self.b.branch(is_below, Edge::new(halves[0].0, &[]), Edge::new(halves[1].0, &[]));
            for (block, cases) in halves {
                self.b.switch_to(block);
                self.dispatch(selector, cases, default);
            }
            return;
        }
        for (value, edge) in cases {
            let (matches, next) = (self.b.compare_words(Predicate::Eq, selector, value), self.b.new_block());
            self.b.branch(matches, edge.clone(), Edge::new(next, &[]));
            self.b.switch_to(next);
        }
        self.b.jump(default.target, &default.args);
    }
}
