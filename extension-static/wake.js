// Injecting this makes Chrome create the extension's isolated world, where the worker then evaluates the page script.
