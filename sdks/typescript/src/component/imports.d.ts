// The host's interfaces. Where the output of `jco guest-types` is present, it takes the place of this.
declare module "checkrein:plugin/*";
