//! Builds and changes the body of a function. The files of this folder each add one group of methods.

mod arithmetic;
mod calls;
mod constants;
mod control;
mod draft;
mod edit;
mod memory;
mod vectors;

use std::cell::RefCell;
use std::fmt;
use std::panic::Location;

use bcforge_ir::{Body, GlobalId, Value};

use self::draft::{Cursor, Draft, Outcome};
use super::{BlockId, Ledger, Stamp, ValueId};

/// Adds instructions to one function, and changes those that it has. [`Module::build`](crate::Module::build) lends one.
///
/// A declaration gets an entry block, where the builder starts. In a function that has a body, first choose a place
/// with [`Builder::before`] or [`Builder::at_end`].
///
/// No method fails. The first mistake, such as operands of different types, is kept with the line of Rust that made
/// it, and becomes the error of `build`. Rules that span instructions, such as dominance, are left to
/// [`Module::verify`](crate::Module::verify).
///
/// ```
/// use bcforge::Module;
/// use bcforge::ir::{BinaryOp, Type};
///
/// let mut module = Module::new("demo");
/// let square = module.add_function("square", &Type::function(Type::I32, [Type::I32]))?;
/// module.build(square, |b| {
///     let x = b.parameter(0);
///     b.ret(b.binary(BinaryOp::Mul, x, x));
/// })?;
/// assert!(module.to_string().contains("%1 = mul i32 %0, %0"));
/// # Ok::<(), bcforge::Error>(())
/// ```
pub struct Builder<'m> {
    draft: RefCell<Draft<'m>>,
    mistake: RefCell<Option<String>>,
}

impl<'m> Builder<'m> {
    pub(crate) fn new(
        model: &'m mut bcforge_ir::Module,
        ledger: &'m mut Ledger,
        function: GlobalId,
    ) -> Builder<'m> {
        Builder { draft: RefCell::new(Draft::new(model, ledger, function)), mistake: RefCell::new(None) }
    }

    /// The finished body, or the first mistake.
    pub(crate) fn finish(self) -> Outcome<Body> {
        self.mistake.into_inner().map_or_else(|| self.draft.into_inner().finish(), Err)
    }

    /// Takes one step, unless there has been a mistake.
    #[track_caller]
    fn attempt<T>(&self, step: impl FnOnce(&mut Draft<'m>) -> Outcome<T>) -> Option<T> {
        let caller = Location::caller();
        if self.mistake.borrow().is_some() {
            return None;
        }
        let outcome = step(&mut self.draft.borrow_mut());
        outcome.map_err(|cause| self.mistake.replace(Some(format!("{cause} (built at {caller})")))).ok()
    }

    /// Takes a step that gives a value. After a mistake, the handle is one that no module accepts.
    #[track_caller]
    fn value<V: Into<Value>>(&self, step: impl FnOnce(&mut Draft<'m>) -> Outcome<V>) -> ValueId {
        let made = self.attempt(|draft| step(draft).map(|raw| draft.handle(raw.into())));
        made.unwrap_or_else(|| ValueId {
            stamp: Stamp::new(),
            function: None,
            raw: Value::arg(0),
            build: None,
        })
    }
}

/// Parameters, blocks, and the place where instructions go.
impl Builder<'_> {
    /// The function's parameter with this number, from 0.
    #[track_caller]
    pub fn parameter(&self, index: usize) -> ValueId {
        self.value(|draft| match draft.body.params().get(index) {
            Some(_) => Ok(Value::arg(index as u32)),
            None => Err(format!("there is no parameter {index}")),
        })
    }

    /// The entry block.
    pub fn entry(&self) -> BlockId {
        BlockId(self.value(|draft| Ok(draft.body.layout[0])))
    }

    /// Adds an empty block after the others. Its name may be empty, and gets a suffix if it is taken.
    #[track_caller]
    pub fn block(&self, name: &str) -> BlockId {
        BlockId(self.value(|draft| {
            let block = draft.body.append_block();
            draft.name(block.into(), name).map(|()| block)
        }))
    }

    /// From now on, puts instructions at the end of a block.
    #[track_caller]
    pub fn at_end(&self, block: BlockId) {
        self.attempt(|draft| draft.block(block).map(|block| draft.cursor = Some(Cursor::End(block))));
    }

    /// From now on, puts instructions before this one, and gives them its debug location.
    #[track_caller]
    pub fn before(&self, instruction: ValueId) {
        self.attempt(|draft| {
            draft.instruction(instruction).map(|inst| draft.cursor = Some(Cursor::Before(inst)))
        });
    }
}

impl fmt::Debug for Builder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("mistake", &self.mistake).finish_non_exhaustive()
    }
}
