"""A second root module in the chain's repository, which nothing calls."""

from judge.generator.builder import Builder, Module


def another_root(builder: Builder) -> Module:
    """It lies one folder below the chain's own."""
    chain = builder.chain
    name = builder.name("audit")
    module = Module(f"{name}/", calls=[name])
    builder.root.children.append(module)
    # Its relative paths start in its own folder, but Terraform evaluates it from the folder above.
    chain.stand_ins |= {'".."': '"."', f'"../{chain.name}': f'"./{chain.name}'}
    chain.routes.append("another root module")
    return module


def path_from_root(builder: Builder) -> str:
    """The way from the current module, which is a root module, to the chain's own."""
    return "." if builder.module is builder.root else ".."
