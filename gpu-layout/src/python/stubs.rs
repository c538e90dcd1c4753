//! The text of a module's `.pyi` file, and its docstrings.

use super::{
    call::{Callable, Parameter},
    container::Class,
    inputs::Need,
    lending::is_same,
    values::member_names,
};
use crate::record::{
    kind::Kind,
    shape::{Node, Shape},
};

/// A doc comment without the space that starts each line.
pub fn docstring(doc: &str) -> String {
    Vec::from_iter(doc.lines().map(|line| line.strip_prefix(' ').unwrap_or(line)))
        .join("\n")
        .trim()
        .replace('\0', "")
}

pub fn field_doc(class: &Class, field: &str) -> String {
    class.field_docs.iter().find(|(name, _)| *name == field).map_or(String::new(), |(_, doc)| docstring(doc))
}

pub fn text(classes: &[&Class], functions: &[Callable], rename: &dyn Fn(&str) -> String) -> String {
    let mut text = include_str!("common.pyi").to_owned();
    for class in classes {
        text += &format!("\nclass {}(Container):{}\n", class.name, body(class.doc, 1));
        for field in member_names(class.shape).into_iter().flatten() {
            let (name, doc) = (rename(field), body(&field_doc(class, field), 2));
            text += &format!("    @property\n    def {name}(self) -> Field:{doc}\n");
            text +=
                &format!("    @{name}.setter\n    def {name}(self, value: float | _Value) -> None: ...\n");
        }
    }
    for Callable { function, parameters } in functions {
        let inputs = Vec::from_iter(
            parameters.iter().map(|parameter| format!("{}: {}", parameter.name, input(parameter, classes))),
        );
        let totals = function
            .parameters
            .iter()
            .filter_map(|(_, need)| if let Need::Total(shape) = need { Some(*shape) } else { None });
        let mut outputs = Vec::from_iter(
            Some(function.returns).filter(|shape| shape.size > 0).into_iter().chain(totals).map(output),
        );
        let returned = if outputs.len() > 1 {
            format!("tuple[{}]", outputs.join(", "))
        } else {
            outputs.pop().unwrap_or("None".into())
        };
        text += &format!(
            "\ndef {}({}) -> {returned}:{}\n",
            rename(function.name),
            inputs.join(", "),
            body(function.doc, 1)
        );
    }
    text
}

/// What follows a colon: a docstring, in which any text stays text, or else an ellipsis.
fn body(doc: &str, depth: usize) -> String {
    let (doc, margin) = (docstring(doc).replace('\\', "\\\\").replace('"', "\\\""), "    ".repeat(depth));
    let lines =
        doc.lines().map(|line| if line.is_empty() { String::new() } else { format!("{margin}{line}") });
    match Vec::from_iter(lines).join("\n").trim_start() {
        "" if depth == 1 => format!("\n{margin}..."),
        "" => " ...".into(),
        doc => format!("\n{margin}\"\"\"{doc}\"\"\""),
    }
}

fn input(parameter: &Parameter, classes: &[&Class]) -> String {
    match parameter.need {
        Need::Records { shape, .. } => {
            let names = classes.iter().filter(|class| is_same(class.shape, shape)).map(|class| class.name);
            Vec::from_iter(names.chain([if parameter.block.is_some() { "_Array" } else { "Field" }]))
                .join(" | ")
        }
        Need::Value(shape) if matches!(shape.bare().node, Node::Scalar(..)) => output(shape),
        _ => "_Value".into(),
    }
}

fn output(shape: &'static Shape) -> String {
    match shape.bare().node {
        Node::Scalar("char", []) => "str".into(),
        Node::Scalar(..) => match Kind::of(shape.bare()) {
            Kind::Bool => "bool".into(),
            Kind::Float => "float".into(),
            Kind::Signed | Kind::Unsigned => "int".into(),
        },
        Node::Array(element, _) => format!("tuple[{}, ...]", output(element)),
        Node::Struct(members @ [_, ..]) if member_names(shape.bare()).is_none() => {
            format!("tuple[{}]", Vec::from_iter(members.iter().map(|member| output(member.shape))).join(", "))
        }
        _ => "dict[str, Any]".into(),
    }
}
