/** Where the sockets that lead out of a private network are mounted in it. */
export const NETWORK_FOLDER = '/run/cpa-network';

/** Inside the network: listens on each port and joins its connections to that port's socket. It prints when ready. */
const RELAY = `const net=require('net'),open={allowHalfOpen:true,noDelay:true};
Promise.all(process.argv.slice(1).map(port=>new Promise(ready=>net.createServer(open,near=>{
const far=net.connect({...open,path:'${NETWORK_FOLDER}/'+port}),drop=()=>{near.destroy();far.destroy()};
near.on('error',drop).pipe(far.on('error',drop)).pipe(near)}).listen(+port,'127.0.0.1',ready)))).then(()=>console.log())`;

const START = `node=$0 relay=$1 ports=$2; shift 2
{ NODE_OPTIONS= "$node" -e "$relay" $ports </dev/null & } | read -r ready || exit 126; exec "$@"`;

/** The words that start the relay, wait for it, and then run what follows them. */
export function relayCommand(ports: readonly number[]): string[] {
  return ['/bin/sh', '-c', START, process.execPath, RELAY, ports.join(' ')];
}
