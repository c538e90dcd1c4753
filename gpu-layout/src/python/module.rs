//! Puts every record and function that has the attribute into a module.

use super::{
    call::{Callable, Function},
    container::{Class, Container},
    errors::{KernelPanic, raise},
    field::Field,
    streams, stubs,
    values::member_names,
};
use pyo3::{
    exceptions::PyImportError,
    prelude::*,
    types::{IntoPyDict, PyCFunction, PyDict, PyTuple, PyType},
};
use std::ffi::{CStr, CString};

/// Waits for all the kernels that were launched, and raises `KernelPanic` if one has panicked.
#[pyfunction]
fn synchronize(py: Python) -> PyResult<()> {
    py.detach(streams::synchronize).map_err(raise)
}

pub fn fill(module: &Bound<PyModule>) -> PyResult<()> {
    let (py, is_keyword) = (module.py(), module.py().import("keyword")?.getattr("iskeyword")?);
    let rename = |name: &str| {
        let is_keyword = is_keyword.call1((name,)).and_then(|answer| answer.is_truthy());
        format!("{name}{}", if matches!(is_keyword, Ok(true)) { "_" } else { "" })
    };
    let add = |name: &str, object: Bound<PyAny>| match module.hasattr(name)? {
        true => Err(PyImportError::new_err(format!("the module has two items named `{name}`; rename one"))),
        false => module.add(name, object),
    };
    module.add_class::<Container>()?;
    module.add_class::<Field>()?;
    module.add("KernelPanic", py.get_type::<KernelPanic>())?;
    module.add_function(wrap_pyfunction!(synchronize, module)?)?;

    let mut classes = Vec::from_iter(inventory::iter::<Class>);
    let mut functions = Vec::from_iter(inventory::iter::<Function>);
    classes.sort_by_key(|class| class.name);
    functions.sort_by_key(|function| function.name);
    let callables = Vec::from_iter(functions.into_iter().map(|function| Callable::new(function, rename)));
    module.setattr("__stubs__", stubs::text(&classes, &callables, &rename))?;
    for class in classes {
        add(class.name, subclass(module, class, &rename)?)?;
    }
    for callable in callables {
        let (name, doc) = (rename(callable.function.name), stubs::docstring(callable.function.doc));
        let parameters =
            Vec::from_iter(callable.parameters.iter().map(|parameter| &*parameter.name)).join(", ");
        let doc = forever(format!("{name}({parameters})\n--\n\n{doc}"))?;
        let call = move |positional: &Bound<PyTuple>, named: Option<&Bound<PyDict>>| {
            callable.call(positional, named)
        };
        let function = PyCFunction::new_closure(py, Some(forever(name.clone())?), Some(doc), call)?;
        function.setattr("__module__", module.name()?)?;
        add(&name, function.into_any())?;
    }
    Ok(())
}

fn forever(text: String) -> PyResult<&'static CStr> {
    Ok(Box::leak(CString::new(text)?.into_boxed_c_str()))
}

/// A class with a property for each field.
fn subclass<'py>(
    module: &Bound<'py, PyModule>,
    class: &Class,
    rename: &dyn Fn(&str) -> String,
) -> PyResult<Bound<'py, PyAny>> {
    let py = module.py();
    let texts = [
        ("_record", class.name.into()),
        ("__doc__", stubs::docstring(class.doc)),
        ("__module__", module.name()?.to_string()),
    ];
    let members = texts.into_py_dict(py)?;
    members.set_item("__slots__", ())?;
    for (name, doc) in
        member_names(class.shape).into_iter().flatten().map(|name| (name, stubs::field_doc(class, name)))
    {
        let field = move |arguments: &Bound<PyTuple>| -> PyResult<Field> {
            let found =
                Field::all_of(arguments.get_item(0)?.cast::<Container>()?.get()).part(format!(".{name}"));
            found.ok_or_else(|| pyo3::exceptions::PyAttributeError::new_err(name))
        };
        let get = PyCFunction::new_closure(py, None, None, move |arguments, _| field(arguments))?;
        let set = PyCFunction::new_closure(py, None, None, move |arguments, _| {
            field(arguments)?.assign(&arguments.get_item(1)?)
        })?;
        members.set_item(
            rename(name),
            py.import("builtins")?.call_method1("property", (get, set, py.None(), doc))?,
        )?;
    }
    py.get_type::<PyType>().call1((class.name, (py.get_type::<Container>(),), members))
}
