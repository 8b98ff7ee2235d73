package cpw.mods.modlauncher.api;

public interface IEnvironment {}
