export const UUID = /^[\da-fA-F]{8}(-[\da-fA-F]{4}){3}-[\da-fA-F]{12}$/;

/** A task's public id names its folder and its git branch. */
export const PUBLIC_ID = /^(?!.*\.\.)(?!.*\.(lock)?$)[A-Za-z\d][\w.-]{0,63}$/;

/** A task's branch is this, and then its public id. */
export const TASK_BRANCHES = 'task/';
