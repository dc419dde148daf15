//! The trait of every tool, and the two short ways to write one.

use std::{marker::PhantomData, sync::Arc};

use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};

use super::{
    DefinitionError, ExecutionError, ToolCall, ToolContext, ToolDeclaration, ToolDefinition,
    ToolResult, plain_schema,
};

/// Something that a model can call. Most tools implement [`TypedTool`] instead.
#[diagnostic::on_unimplemented(note = "a `#[tool]` struct needs `impl TypedTool for {Self}`")]
pub trait Tool: Send + Sync + 'static {
    /// What it is. A dispatcher asks once, when it is built.
    fn definition(&self) -> Result<ToolDefinition, DefinitionError>;

    /// Runs one attempt of a call. Only a dispatcher should call this.
    fn execute<'a>(
        &'a self,
        call: &'a ToolCall,
        context: &'a ToolContext,
    ) -> BoxFuture<'a, Result<ToolResult, ExecutionError>>;
}

/// A struct that is marked `#[tool]`, which implements this.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not marked as a tool",
    note = "put `#[tool(effect = .., replay = ..)]` on the struct"
)]
pub trait DeclaredTool {
    #[doc(hidden)]
    const DECLARATION: ToolDeclaration<'static>;
}

/// The behaviour of a `#[tool]` struct.
pub trait TypedTool: DeclaredTool + Send + Sync + 'static {
    /// A struct with named fields, whose doc comments the model reads.
    type Arguments: DeserializeOwned + JsonSchema + Send;

    /// Runs one attempt. Arguments that do not fit never get here: the model is told instead.
    fn call(
        &self,
        arguments: Self::Arguments,
        context: &ToolContext,
    ) -> impl Future<Output = Result<ToolResult, ExecutionError>> + Send;
}

/// The arguments of a tool that takes none.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[schemars(description = "")]
pub struct NoArguments {}

impl<T: TypedTool> Tool for T {
    fn definition(&self) -> Result<ToolDefinition, DefinitionError> {
        let declared = T::DECLARATION;
        // Each line of a doc comment starts with the space after its slashes.
        let lines = (declared.description.trim().lines())
            .map(|line| line.strip_prefix(' ').unwrap_or(line));
        ToolDefinition::new(
            declared.name,
            Vec::from_iter(lines).join("\n"),
            plain_schema::<T::Arguments>(),
            declared.effect,
            declared.replay_safety,
            declared.capabilities.iter().copied(),
        )
    }

    fn execute<'a>(
        &'a self,
        call: &'a ToolCall,
        context: &'a ToolContext,
    ) -> BoxFuture<'a, Result<ToolResult, ExecutionError>> {
        Box::pin(async move {
            match parse_arguments(call) {
                Ok(arguments) => self.call(arguments, context).await,
                Err(problem) => Ok(problem),
            }
        })
    }
}

/// Reads a call's arguments as a typed tool does, or gives the problem that names what is wrong.
///
/// A guard that judges arguments should read them with this and the tool's own type, so that
/// both see the same values. No text at all counts as `{}`.
pub fn parse_arguments<A: DeserializeOwned>(call: &ToolCall) -> Result<A, ToolResult> {
    let text = match call.arguments.trim() {
        "" => "{}",
        text => text,
    };
    // Serde would also fill a struct from an array, past any guard that looks for a field's name.
    if !text.starts_with('{') {
        return Err(ToolResult::problem("the arguments must be a JSON object"));
    }
    serde_json::from_str(text).map_err(|error| {
        // Tracking the path is slower, so only a second reading does it.
        let mut reader = serde_json::Deserializer::from_str(text);
        let place = match serde_path_to_error::deserialize::<_, A>(&mut reader) {
            Err(located) if !matches!(located.path().to_string().as_str(), "." | "?") => {
                format!(" at `{}`", located.path())
            }
            _ => String::new(),
        };
        let fault = if error.is_data() {
            "do not fit the tool's schema"
        } else {
            "are not valid JSON"
        };
        ToolResult::problem(format!("the arguments {fault}{place}: {error}"))
    })
}

/// A tool made of a definition and a function, for factories and tests.
pub fn tool_fn<A, F, R>(definition: ToolDefinition, function: F) -> Arc<dyn Tool>
where
    A: DeserializeOwned + 'static,
    F: Fn(A, ToolContext) -> R + Send + Sync + 'static,
    R: Future<Output = Result<ToolResult, ExecutionError>> + Send + 'static,
{
    Arc::new(FunctionTool {
        definition,
        function,
        arguments: PhantomData,
    })
}

struct FunctionTool<A, F> {
    definition: ToolDefinition,
    function: F,
    arguments: PhantomData<fn(A)>,
}

impl<A, F, R> Tool for FunctionTool<A, F>
where
    A: DeserializeOwned + 'static,
    F: Fn(A, ToolContext) -> R + Send + Sync + 'static,
    R: Future<Output = Result<ToolResult, ExecutionError>> + Send + 'static,
{
    fn definition(&self) -> Result<ToolDefinition, DefinitionError> {
        Ok(self.definition.clone())
    }

    fn execute<'a>(
        &'a self,
        call: &'a ToolCall,
        context: &'a ToolContext,
    ) -> BoxFuture<'a, Result<ToolResult, ExecutionError>> {
        match parse_arguments(call) {
            Ok(arguments) => Box::pin((self.function)(arguments, context.clone())),
            Err(problem) => Box::pin(async { Ok(problem) }),
        }
    }
}
