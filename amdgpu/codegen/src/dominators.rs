//! Dominators of a graph whose blocks are in order, so that only the back edges of loops go backwards.

pub(crate) struct Dominators {
    parents: Vec<usize>,
}

impl Dominators {
    /// Takes the predecessors of each block.
    pub fn new(preds: impl Iterator<Item = impl Iterator<Item = usize>>) -> Dominators {
        let mut dominators = Dominators { parents: Vec::new() };
        for (block, preds) in preds.enumerate() {
            let parent = preds.filter(|&pred| pred < block).reduce(|a, b| dominators.common(a, b));
            dominators.parents.push(parent.unwrap_or(0));
        }
        dominators
    }

    pub fn parent(&self, block: usize) -> usize {
        self.parents[block]
    }

    /// The nearest block that dominates both.
    pub fn common(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            (a, b) = (self.parents[a.max(b)], a.min(b));
        }
        a
    }
}
