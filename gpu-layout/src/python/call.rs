//! One call from Python: matches its arguments to the parameters, and runs the function without the GIL.

use super::{
    block::Block,
    container::{Container, Memory},
    errors::raise,
    field::Field,
    import::{self, Imported},
    inputs::Need,
    lending::{Lent, Source, expect_apart},
    streams::{self, Turn},
    values::Value,
};
use crate::{Device, GpuVec, Result, container::span::Span, record::shape::Shape};
use gpu_layout_runtime::launch::SmallVec;
use pyo3::{
    exceptions::{PyBufferError, PyException, PyMemoryError, PyTypeError, PyValueError},
    prelude::*,
    types::{PyDict, PyTuple},
};
use std::{fmt::Display, ptr};

/// Most functions have no more parameters than this.
type Few<T> = SmallVec<[T; 4]>;

/// A function that has the attribute.
pub struct Function {
    pub(super) name: &'static str,
    pub(super) doc: &'static str,
    pub(super) parameters: &'static [(&'static str, Need)],
    pub(super) returns: &'static Shape,
    run: Run,
}

/// Takes something that meets each parameter's need, and adds what Python gets back to the list.
type Run = unsafe fn(&Device, &[Given], &mut Vec<Value>) -> Result<()>;

inventory::collect!(Function);

impl Function {
    /// # Safety
    ///
    /// `run` must need no more than `parameters` says.
    pub const unsafe fn new(
        name: &'static str,
        doc: &'static str,
        parameters: &'static [(&'static str, Need)],
        returns: &'static Shape,
        run: Run,
    ) -> Self {
        Self { name, doc, parameters, returns, run }
    }
}

pub enum Given<'a> {
    Records(Span<'a>),
    Value(&'a Value),
    Nothing,
}

/// A parameter that Python passes.
pub(super) struct Parameter {
    function: &'static str,
    pub name: String,
    pub need: Need,
    pub block: Option<Block>,
}

impl Parameter {
    pub fn about(&self, cause: impl Display) -> String {
        format!("{}(): argument `{}`: {cause}", self.function, self.name)
    }

    /// Puts the parameter's name in an error about its argument.
    pub fn blame(&self, py: Python, error: PyErr) -> PyErr {
        let message = self.about(error.value(py));
        let named = if error.is_instance_of::<PyTypeError>(py) {
            PyTypeError::new_err(message)
        } else if error.is_instance_of::<PyBufferError>(py) {
            PyBufferError::new_err(message)
        } else if !error.is_instance_of::<PyMemoryError>(py) && error.is_instance_of::<PyException>(py) {
            PyValueError::new_err(message)
        } else {
            return error;
        };
        named.set_cause(py, Some(error));
        named
    }
}

enum Argument {
    Records(Source),
    Value(Value),
}

/// A function, with what is worked out once for all its calls.
pub(super) struct Callable {
    pub function: &'static Function,
    pub parameters: Vec<Parameter>,
}

impl Callable {
    /// `rename` gives a parameter's name in Python.
    pub fn new(function: &'static Function, rename: impl Fn(&str) -> String) -> Self {
        let passed = function.parameters.iter().filter(|(_, need)| !matches!(need, Need::Total(_)));
        let parameters = Vec::from_iter(passed.map(|&(name, need)| {
            let block = if let Need::Records { shape, .. } = need { Block::of(shape) } else { None };
            Parameter { function: function.name, name: rename(name), need, block }
        }));
        Self { function, parameters }
    }

    pub fn call(&self, positional: &Bound<PyTuple>, named: Option<&Bound<PyDict>>) -> PyResult<Py<PyAny>> {
        let py = positional.py();
        let (turn, arguments) = self.gather(py, &self.match_up(positional, named)?)?;
        let returned = py.detach(|| self.run(&turn, &arguments))?;
        let mut objects = returned.iter().map(|value| value.to_python(py)).collect::<PyResult<Vec<_>>>()?;
        Ok(match objects.len() {
            0 => py.None(),
            1 => objects.remove(0).unbind(),
            _ => PyTuple::new(py, objects)?.into_any().unbind(),
        })
    }

    fn match_up<'py>(
        &self,
        positional: &Bound<'py, PyTuple>,
        named: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Few<Bound<'py, PyAny>>> {
        let wrong = |cause: String| PyTypeError::new_err(format!("{}() {cause}", self.function.name));
        if positional.len() > self.parameters.len() {
            return Err(wrong(format!(
                "takes {} arguments, but {} were given",
                self.parameters.len(),
                positional.len()
            )));
        }
        let mut objects = Few::from_iter(positional.iter().map(Some));
        objects.resize(self.parameters.len(), None);
        for (key, object) in named.into_iter().flatten() {
            let key: &str = &key.extract::<pyo3::pybacked::PyBackedStr>()?;
            let position = self.parameters.iter().position(|parameter| parameter.name == key);
            let position =
                position.ok_or_else(|| wrong(format!("got an unexpected keyword argument '{key}'")))?;
            if objects[position].replace(object).is_some() {
                return Err(wrong(format!("got multiple values for argument '{key}'")));
            }
        }
        let each = objects.into_iter().zip(&self.parameters);
        each.map(|(object, parameter)| {
            object.ok_or_else(|| wrong(format!("is missing the argument '{}'", parameter.name)))
        })
        .collect()
    }

    /// Does all that may run Python code. The first container or array decides the device.
    fn gather(&self, py: Python, objects: &[Bound<PyAny>]) -> PyResult<(Turn, Few<Argument>)> {
        let (mut first, mut arguments) = (None::<(Device, Turn, &str)>, Few::new());
        for (parameter, object) in self.parameters.iter().zip(objects) {
            let mut gather = || -> PyResult<Argument> {
                if let Need::Value(shape) = parameter.need {
                    return Value::extract(object, shape).map(Argument::Value);
                }
                let own = object.cast::<Container>().map(|container| Field::all_of(container.get())).ok();
                let own = own.or_else(|| object.cast::<Field>().ok().map(|field| field.get().clone()));
                let (device, early): (_, Option<Imported>) = match &own {
                    Some(field) => (field.memory.device.clone(), None),
                    None => import::locate(object)?,
                };
                let (expected, turn, name) = match &mut first {
                    Some(first) => first,
                    none => none.insert((device.clone(), Turn::new(py, &device)?, &parameter.name)),
                };
                if device != *expected {
                    let [here, there] = [&device, expected].map(streams::name);
                    return Err(PyValueError::new_err(format!(
                        "it is on {here}, but `{name}` is on {there}"
                    )));
                }
                Ok(Argument::Records(match own {
                    Some(field) => Source::Own(field),
                    None => Source::Foreign(early.map_or_else(|| import::import(object, turn), Ok)?),
                }))
            };
            arguments.push(gather().map_err(|error| parameter.blame(py, error))?);
        }
        Ok((
            first.map_or_else(|| Turn::new(py, &streams::device(None)?), |(_, turn, _)| Ok(turn))?,
            arguments,
        ))
    }

    fn run(&self, turn: &Turn, arguments: &[Argument]) -> PyResult<Vec<Value>> {
        let sources = || {
            self.parameters.iter().zip(arguments).filter_map(|(parameter, argument)| match argument {
                Argument::Records(source) => Some((parameter, source)),
                Argument::Value(_) => None,
            })
        };
        // Every call takes its locks in one order.
        let mut memories = Few::<&Memory>::from_iter(sources().filter_map(|(_, source)| source.memory()));
        memories.sort_by_key(|&memory| ptr::from_ref(memory));
        memories.dedup_by(|a, b| ptr::eq(*a, *b));
        let vectors = Few::from_iter(memories.iter().map(|memory| memory.lock()));
        let span_of = |memory: &Memory| {
            vectors[memories.iter().position(|&locked| ptr::eq(locked, memory)).expect("it is locked")].span()
        };

        let (device, mut returned) = (turn.stream.device(), Vec::new());
        let is_shared = sources().any(|(_, source)| source.memory().is_none_or(Memory::is_shared));
        turn.run(is_shared, || {
            // Its buffer stands for the memory of other libraries, which the stream alone orders.
            let foreign =
                sources().any(|(_, source)| source.memory().is_none()).then(|| GpuVec::<u8>::new(&device));
            let home = |source: &Source| {
                source.memory().map(span_of).or(foreign.as_ref().map(|none| none.as_slice().span))
            };
            let lent = sources().map(|(parameter, source)| {
                Lent::new(parameter, source, home(source).expect("it is one or the other"))
            });
            let lent = lent.collect::<PyResult<Few<_>>>()?;
            expect_apart(&lent)?;

            let (mut spans, mut arguments) = (lent.iter().map(Lent::span), arguments.iter());
            let given = Few::from_iter(self.function.parameters.iter().map(|(_, need)| match need {
                Need::Total(_) => Given::Nothing,
                _ => match arguments.next().expect("each has an argument") {
                    Argument::Records(_) => Given::Records(spans.next().expect("each has been lent")),
                    Argument::Value(value) => Given::Value(value),
                },
            }));
            // SAFETY: each has been checked against its need and against the others, and is locked or held.
            let outcome = unsafe { (self.function.run)(&device, &given, &mut returned) };
            let mut outcome = outcome.and(lent.iter().try_for_each(Lent::give_back));
            if sources().any(|(_, source)| matches!(source, Source::Foreign(array) if !array.is_ordered)) {
                outcome = outcome.and(turn.stream.synchronize());
            }
            outcome.map_err(raise)
        })?;
        Ok(returned)
    }
}

/// Files a function, given what its parameters need and the statements that pass them.
#[doc(hidden)]
#[macro_export]
macro_rules! __python_function {
    ($name:literal, $doc:expr, $parameters:expr, $returns:expr, |$device:ident, $given:ident, $returned:ident| { $($body:tt)* }) => {
        const _: () = {
            use $crate::__private::python::{Function as __Function, Given as __Given, Value as __Value};

            #[allow(unsafe_op_in_unsafe_fn, unused_variables, clippy::let_unit_value)]
            unsafe fn __run($device: &$crate::Device, $given: &[__Given], $returned: &mut ::std::vec::Vec<__Value>) -> $crate::Result<()> {
                $($body)*
                ::core::result::Result::Ok(())
            }

            // SAFETY: each need is that of the input which is passed at its position.
            $crate::__private::submit!(unsafe { __Function::new($name, $doc, &$parameters, $returns, __run) });
        };
    };
}
