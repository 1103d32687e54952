//! Functions and their blocks.

use super::Parser;
use super::lexer::{Kind, Token};
use super::templates::{Lookup, Templates, Use};
use super::tokens::require;
use crate::error::{Error, Result};
use crate::{
    AttrKind, AttrList, AttrListId, BlockId, CallingConv, ConstId, Function, FunctionType, GlobalId,
    GlobalKind, Inst, InstId, Linkage, Type, TypeId, TypeList, UnnamedAddr, Value,
};

/// Where a parameter starts, and its name if it has one.
type Parameter<'a> = (usize, Option<Token<'a>>);

impl<'a> Parser<'a> {
    /// `define ...` or `declare ...`
    pub(super) fn function(&mut self) -> Result<()> {
        let is_definition = self.advance().text == b"define";
        let mut attachments = Vec::new();
        while !is_definition && self.token.kind == Kind::MdName {
            attachments.push(self.attachment()?);
        }
        let (id, parameters) = self.function_header(is_definition)?;
        while is_definition && self.token.kind == Kind::MdName {
            attachments.push(self.attachment()?);
        }
        for attachment in attachments {
            self.module.globals[id].attach(attachment.kind, attachment.node);
        }
        let ty = self.module.ctx.types.as_function(self.module.globals[id].ty);
        self.body.params = ty.map_or(Vec::new(), |ty| ty.params.to_vec());
        for (number, (start, name)) in (0..).zip(&parameters) {
            self.define_local(name.as_ref(), *start, Value::arg(number))?;
        }
        if is_definition {
            self.function_body(id)?;
        }
        self.finish_locals()?;
        let mut body = Box::new(std::mem::take(&mut self.body));
        if is_definition {
            body.return_room(&mut self.room);
            self.module.bodies.insert_boxed(id, body);
        }
        Ok(())
    }

    fn function_header(&mut self, is_definition: bool) -> Result<(GlobalId, Vec<Parameter<'a>>)> {
        let start = self.here();
        let prefix = self.prefix()?;
        let linkage_fits = match prefix.linkage.unwrap_or_default() {
            Linkage::External => true,
            Linkage::Appending | Linkage::Common => false,
            linkage => is_definition == (linkage != Linkage::ExternWeak),
        };
        let what = if is_definition { "definition" } else { "declaration" };
        if !linkage_fits {
            return Err(Error::at(start, format!("the {what} of a function cannot have this linkage")));
        }
        let convention = self.convention()?;
        let mut attributes = AttrList { result: self.value_attributes()?, ..AttrList::default() };
        let (type_start, result) = (self.here(), self.type_or_void()?);
        if !matches!(self.token.kind, Kind::Global | Kind::GlobalNumber) {
            return Err(self.expected("the name of a function"));
        }
        let name = self.advance();
        let (signature, parameters) = self.parameters(result, &mut attributes)?;
        let ty = self.checked_type(type_start, Type::Function(signature))?;
        let unnamed_addr = self.keyword(UnnamedAddr::from_keyword).unwrap_or_default();
        let space = self.address_space()?.unwrap_or(self.module.data_layout.program_address_space());
        let id = self.define_global(&name, &prefix, ty, space)?;
        self.module.globals[id].unnamed_addr = unnamed_addr;
        if is_definition {
            self.begin_body(id)?;
        }
        let function = self.function_options(id, attributes)?;
        if self.module.name_of(id).starts_with(crate::intrinsics::PREFIX) {
            self.check_places(start, function.attributes)?;
        }
        self.module.globals[id].kind = GlobalKind::Function(Function { convention, ..function });
        Ok((id, parameters))
    }

    /// Refuses an attribute that cannot stand on its result or parameter. The verifier does that for other
    /// functions, but it never sees those of an intrinsic: upgrading replaces them.
    fn check_places(&self, start: usize, list: AttrListId) -> Result<()> {
        let attributes = &self.module.ctx.attributes;
        for (index, set) in attributes[list].sets().enumerate().skip(1) {
            let (fits, place): (fn(AttrKind) -> bool, &str) = match index {
                1 => (AttrKind::fits_result, "a result"),
                _ => (AttrKind::fits_param, "a parameter"),
            };
            if let Some(kind) =
                attributes[set].items().iter().filter_map(|it| it.kind()).find(|&it| !fits(it))
            {
                return Err(Error::at(start, format!("`{}` cannot stand on {place}", kind.keyword())));
            }
        }
        Ok(())
    }

    pub(super) fn convention(&mut self) -> Result<CallingConv> {
        let start = self.here();
        match self.word() {
            b"cc" => {
                self.advance();
                Ok(CallingConv(self.unsigned(CallingConv::MAX.into())? as u16))
            }
            [b'c', b'c', digits @ ..] if digits.first().is_some_and(u8::is_ascii_digit) => {
                self.advance();
                let number =
                    String::from_utf8_lossy(digits).parse().ok().filter(|&number| number <= CallingConv::MAX);
                number
                    .map(CallingConv)
                    .ok_or_else(|| Error::at(start, "a calling convention's number is below 1024"))
            }
            b"riscv_vls_cc" => {
                self.advance();
                let bits = if self.at(b'(') { self.parenthesised(Self::u32)? } else { 128 };
                let convention = CallingConv::from_riscv_vector_length(bits.into());
                convention.ok_or_else(|| {
                    Error::at(start, "the vector length must be a power of two from 32 to 65536")
                })
            }
            _ => Ok(self.keyword(CallingConv::from_keyword).unwrap_or_default()),
        }
    }

    fn parameters(
        &mut self,
        result: TypeId,
        attributes: &mut AttrList,
    ) -> Result<(FunctionType, Vec<Parameter<'a>>)> {
        let (mut params, mut names) = (TypeList::new(), Vec::new());
        let variadic = self.parameter_list(|parser| {
            let start = parser.here();
            params.push(parser.ty()?);
            attributes.params.push(parser.value_attributes()?);
            let is_named = matches!(parser.token.kind, Kind::Local | Kind::LocalNumber);
            names.push((start, is_named.then(|| parser.advance())));
            Ok(())
        })?;
        Ok((FunctionType { result, params, variadic }, names))
    }

    fn function_options(&mut self, id: GlobalId, mut attributes: AttrList) -> Result<Function> {
        let start = self.here();
        attributes.function = self.function_attributes()?;
        self.groups.assign(id, None);
        let is_builtin = self.module.ctx.attributes[attributes.function].has(AttrKind::Builtin);
        require(!is_builtin, start, "`builtin` belongs on calls, not on functions")?;
        while self.placement(id)? {}
        let mut function =
            Function { attributes: self.module.ctx.attributes.list(attributes), ..Function::default() };
        if self.eat_word("gc") {
            function.gc = self.interned_string()?;
        }
        function.prefix = self.optional_constant("prefix")?;
        function.prologue = self.optional_constant("prologue")?;
        function.personality = self.optional_constant("personality")?;
        Ok(function)
    }

    fn optional_constant(&mut self, keyword: &str) -> Result<Option<ConstId>> {
        self.eat_word(keyword).then(|| self.typed_constant()).transpose()
    }

    /// Creates the blocks whose addresses were taken, so that they get the handles promised.
    fn begin_body(&mut self, id: GlobalId) -> Result<()> {
        self.function = Some(id);
        let mut promised: Vec<_> = self.undefined.blocks.remove(&id).into_iter().flatten().collect();
        promised.sort_by_key(|(_, (block, _))| *block);
        for (symbol, (_, start)) in promised {
            self.first_use(symbol, TypeId::LABEL, start)?;
        }
        Ok(())
    }

    fn function_body(&mut self, id: GlobalId) -> Result<()> {
        self.expect(b'{')?;
        self.body.borrow_room(&mut self.room);
        require(!self.at(b'}'), self.here(), "a function's body needs at least one block")?;
        let mut templates =
            self.templates.take().unwrap_or_else(|| Box::new(Templates::new(self.lexer.bytes_left())));
        while !self.at(b'}') && self.word() != b"uselistorder" {
            self.basic_block(id, &mut templates)?;
        }
        self.templates = Some(templates);
        while !self.eat(b'}') {
            self.use_list_order()?;
        }
        self.function = None;
        self.use_counts.leave_function();
        Ok(())
    }

    fn basic_block(&mut self, function: GlobalId, templates: &mut Templates) -> Result<()> {
        let start = self.here();
        let label = matches!(self.token.kind, Kind::Label | Kind::LabelNumber).then(|| self.advance());
        let block: BlockId = self.define_block(label.as_ref(), start)?;
        let first = self.body.inst_count() as u32;
        while !self.statement(function, templates)? {}
        self.body.fill_block(block, first..self.body.inst_count() as u32);
        Ok(())
    }

    /// An instruction with its records, name and attachments. Returns whether it ends its block.
    fn statement(&mut self, function: GlobalId, templates: &mut Templates) -> Result<bool> {
        let id = InstId(self.body.inst_count() as u32);
        while self.token.kind == Kind::Record {
            let record = self.debug_record()?;
            self.body.push_record(id, record);
        }
        let start = self.here();
        let name = matches!(self.token.kind, Kind::Local | Kind::LocalNumber).then_some(self.token);
        let inst = match self.familiar_line(templates, name.is_some())? {
            Lookup::Added(inst) => inst,
            Lookup::Unknown => self.unfamiliar_line(name.is_some())?,
            Lookup::Recurring => {
                self.unfamiliar_line(name.is_some()).inspect(|_| self.learn_line(templates, id))?
            }
        };
        self.body.positions.push(start as u32);
        self.groups.assign(function, Some(id));
        if inst.ty == TypeId::VOID {
            require(name.is_none(), start, "this instruction has no result to name")?;
        } else {
            self.define_local(name.as_ref(), start, id.into())?;
        }
        Ok(inst.op.is_terminator())
    }

    /// Passes the name, if there is one, and adds the instruction with its attachments.
    #[inline(never)]
    fn unfamiliar_line(&mut self, is_named: bool) -> Result<Inst> {
        self.uses.clear();
        if is_named {
            self.advance();
            self.expect(b'=')?;
        }
        let inst = self.instruction()?;
        let id = self.body.insts.push(inst);
        while self.more() {
            self.after_comma = false;
            let kind = self.attachment_kind()?;
            self.uses.push((self.here(), Use::Attachment(kind)));
            let node = self.node()?;
            self.body.set_attachment(id, kind, Some(node));
        }
        Ok(inst)
    }
}
