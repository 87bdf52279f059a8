package api

// The methods about extensions.
var (
	RuntimeInspect = Method[RuntimeParams, Runtime]{
		Name: "runtime/inspect", Repeatable: true,
		Doc: "Lists every asset with its source, what it overrides and its diagnostics.",
	}
	RuntimeReload = Method[RuntimeParams, Reloaded]{
		Name: "runtime/reload", Repeatable: true,
		Doc: "Reads the assets again and says what changed in this workspace. " +
			"Every session takes them up at its next step, and restarts its extension hosts.",
	}
	CommandList = Method[RuntimeParams, Commands]{
		Name: "command/list", Repeatable: true,
		Doc: "Lists the commands that a prompt may start with.",
	}
	CommandRun = Method[RunParams, TurnRef]{
		Name: "command/run",
		Doc:  "Is `turn/start` with the prompt `/name arguments`, except that an unknown name is refused.",
	}
	ViewRender = Method[RenderParams, Rendered]{
		Name: "view/render", Repeatable: true,
		Doc: "Runs a view's tool and lays out its result. It records nothing, and works during a turn too.",
	}
	ActionAnswer = Method[ActionAnswerParams, Empty]{
		Name: "action/answer", Repeatable: true,
		Doc: "Answers or dismisses an extension's dialog. The first answer wins.",
	}
	ActionPerform = Method[PerformParams, ActionResult]{
		Name: "action/perform",
		Doc:  "Performs an action, such as that of a view's button.",
	}

	PackageInstall = Method[InstallParams, Contents]{
		Name: "package/install", Repeatable: true,
		Doc: "Fetches a Luc package and says what it holds and may run; with `accept`, installs it.",
	}
	PackageRemove = Method[Named, Package]{
		Name: "package/remove",
		Doc:  "Removes an installed package.",
	}
	PackageList = Method[Where, Packages]{
		Name: "package/list", Repeatable: true,
		Doc: "Lists the installed packages.",
	}
	PackageInspect = Method[Named, Contents]{
		Name: "package/inspect", Repeatable: true,
		Doc: "Describes an installed package.",
	}
	PackageValidate = Method[SourceParams, Contents]{
		Name: "package/validate", Repeatable: true,
		Doc: "Checks a package's folder or archive. It is valid if there are no diagnostics.",
	}
	PackagePack = Method[SourceParams, FileRef]{
		Name: "package/pack", Repeatable: true,
		Doc: "Writes a package's folder as a reproducible archive into `cwd`.",
	}
	PluginInstall = Method[InstallParams, Contents]{
		Name: "plugin/install", Repeatable: true,
		Doc: "Is `package/install` for a Claude Code plugin: a source, or `name@marketplace`.",
	}
	PluginUninstall = Method[Named, Package]{
		Name: "plugin/uninstall",
		Doc:  "Removes an installed plugin.",
	}
	PluginEnable = Method[EnableParams, Package]{
		Name: "plugin/enable", Repeatable: true,
		Doc: "Enables or disables an installed plugin.",
	}
	PluginList = Method[Where, Packages]{
		Name: "plugin/list", Repeatable: true,
		Doc: "Lists the installed plugins.",
	}
	MarketplaceAdd = Method[SourceParams, Marketplace]{
		Name: "marketplace/add", Repeatable: true,
		Doc: "Adds a marketplace from a folder, `owner/repo` or a git URL.",
	}
	MarketplaceRemove = Method[Named, Marketplace]{
		Name: "marketplace/remove",
		Doc:  "Forgets a marketplace.",
	}
	MarketplaceUpdate = Method[Named, Marketplaces]{
		Name: "marketplace/update", Repeatable: true,
		Doc: "Fetches a marketplace again.",
	}
	MarketplaceList = Method[Where, Marketplaces]{
		Name: "marketplace/list", Repeatable: true,
		Doc: "Lists the marketplaces and their plugins.",
	}
	ClaudeImport = Method[AdoptParams, Adoption]{
		Name: "claude/import", Repeatable: true,
		Doc: "Lists the MCP servers and plugins that the user has set up in Claude Code; with `accept`, brings them over.",
	}
	MigrationRun = Method[MigrateParams, Migration]{
		Name: "migration/run", Repeatable: true,
		Doc: "Lists what `claude/import` does, Codex's MCP servers and instructions, and both programs' sessions in the workspace; " +
			"with `accept`, brings them over.",
	}
	MCPAdd = Method[AddServerParams, FileRef]{
		Name: "mcp/add",
		Doc:  "Adds an MCP server to the user's `mcp.json` or the project's `.mcp.json`.",
	}
	MCPRemove = Method[Named, FileRef]{
		Name: "mcp/remove",
		Doc:  "Removes one from there.",
	}
	MCPList = Method[ServerParams, Servers]{
		Name: "mcp/list", Repeatable: true,
		Doc: "Lists the MCP servers and how they are doing.",
	}
	MCPLogin = Method[LoginParams, Login]{
		Name: "mcp/login",
		Doc:  "Starts an OAuth login and returns the address to open; with `login_id`, finishes it.",
	}
)

func extensionMethods() []Signature {
	return []Signature{
		RuntimeInspect.Signature(), RuntimeReload.Signature(), CommandList.Signature(), CommandRun.Signature(),
		ViewRender.Signature(), ActionAnswer.Signature(), ActionPerform.Signature(), PackageInstall.Signature(),
		PackageRemove.Signature(), PackageList.Signature(), PackageInspect.Signature(), PackageValidate.Signature(),
		PackagePack.Signature(), PluginInstall.Signature(), PluginUninstall.Signature(), PluginEnable.Signature(),
		PluginList.Signature(), MarketplaceAdd.Signature(), MarketplaceRemove.Signature(), MarketplaceUpdate.Signature(),
		MarketplaceList.Signature(), ClaudeImport.Signature(), MCPAdd.Signature(), MCPRemove.Signature(),
		MCPList.Signature(), MCPLogin.Signature(), MigrationRun.Signature(),
	}
}
