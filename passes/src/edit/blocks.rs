//! Changing edges, and keeping phis in step with them.

use bcforge_ir::analysis::Cfg;
use bcforge_ir::{BlockId, InstId, MdKind, Op, TypeId, Value};
use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

use super::{Editor, Operands};

impl Editor<'_> {
    pub fn phis(&self, block: BlockId) -> SmallVec<[InstId; 4]> {
        self.body.insts(block).iter().copied().take_while(|&inst| self.body[inst].op == Op::Phi).collect()
    }

    pub fn terminator(&self, block: BlockId) -> InstId {
        self.body.terminator(block).expect("every block of a valid function has a terminator")
    }

    /// Where a block goes, if it ends in an unconditional branch.
    pub fn jump_target(&self, block: BlockId) -> Option<BlockId> {
        match self.definition(self.terminator(block).into())? {
            (Op::Br, [target]) => target.as_block(),
            _ => None,
        }
    }

    /// The value that a phi takes from a predecessor.
    pub fn incoming_from(&self, phi: InstId, from: BlockId) -> Option<Value> {
        self.body.incoming(phi).find(|&(_, block)| block == from).map(|(value, _)| value)
    }

    /// Turns a terminator into an unconditional branch. The phis of its old targets need [`Editor::prune`].
    pub fn make_jump(&mut self, terminator: InstId, target: BlockId) {
        (self.body[terminator].op, self.body[terminator].ty) = (Op::Br, TypeId::VOID);
        self.body.set_operands(terminator, &[target.into()]);
        for kind in [MdKind::PROF, MdKind::UNPREDICTABLE, MdKind::MAKE_IMPLICIT] {
            self.body.set_attachment(terminator, kind, None);
        }
    }

    /// Replaces one block by another among the operands of a terminator or a phi.
    pub fn replace_block(&mut self, inst: InstId, old: BlockId, new: BlockId) {
        for operand in self.body.operands_mut(inst).iter_mut().filter(|operand| **operand == old.into()) {
            *operand = new.into();
        }
    }

    /// Replaces blocks among the operands of every phi.
    pub fn relabel_phis(&mut self, mut replace: impl FnMut(BlockId) -> BlockId) {
        for index in 0..self.body.layout.len() {
            for phi in self.phis(self.body.layout[index]) {
                for operand in self.body.operands_mut(phi) {
                    *operand = operand.as_block().map_or(*operand, |block| replace(block).into());
                }
            }
        }
    }

    /// Removes unreachable blocks, and the entries of phis whose edges are gone. Gives the new graph.
    pub fn prune(&mut self) -> Cfg {
        let mut cfg = Cfg::new(&self.body);
        let order = cfg.reverse_postorder();
        if order.len() < self.body.layout.len() {
            let reachable: EntitySet<BlockId> = set_of(order.iter().copied());
            self.body.layout.retain(|&block| reachable.contains(block));
            cfg = Cfg::new(&self.body);
        }
        let mut edges: SecondaryMap<BlockId, u32> = SecondaryMap::new();
        for block in order {
            let predecessors = cfg.predecessors(block);
            for phi in self.phis(block) {
                if self.body.operands(phi).len() == 2 * predecessors.len() {
                    continue;
                }
                predecessors.iter().for_each(|&from| edges[from] += 1);
                let mut kept = Operands::new();
                for (value, from) in self.body.incoming(phi) {
                    if edges[from] > 0 {
                        edges[from] -= 1;
                        kept.extend([value, from.into()]);
                    }
                }
                self.body.set_operands(phi, &kept);
            }
        }
        cfg
    }

    /// Puts new blocks in the layout, each list just before the block that it is filed under.
    pub fn insert_blocks(&mut self, before: &SecondaryMap<BlockId, Vec<BlockId>>) {
        let old = std::mem::take(&mut self.body.layout);
        self.body.layout =
            old.iter().flat_map(|block| before[*block].iter().chain([block])).copied().collect();
    }
}

fn set_of(blocks: impl Iterator<Item = BlockId>) -> EntitySet<BlockId> {
    let mut set = EntitySet::new();
    blocks.for_each(|block| _ = set.insert(block));
    set
}
