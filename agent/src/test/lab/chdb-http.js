// Puts chdb, a current ClickHouse engine that has no server, behind as much of ClickHouse's HTTP interface as
// jobtally uses. Usage: NODE_PATH=.../node_modules node chdb-http.js DIRECTORY PORT
// If DIRECTORY holds a config.xml, the engine reads it.
'use strict';
const fs = require('fs');
const http = require('http');
const path = require('path');
const zlib = require('zlib');
const { Session } = require('chdb');

const [directory, port] = process.argv.slice(2);
const config = path.join(directory, 'config.xml');
const connectionArgs = fs.existsSync(config) ? [`--config-file=${config}`] : [];
const session = new Session(path.join(directory, 'data'), { connectionArgs });

function answer(request, body) {
  const parameters = new URL(request.url, 'http://localhost').searchParams;
  const insert = /^(INSERT .*) FORMAT (\w+)$/.exec(parameters.get('query') ?? '');
  if (!insert) {
    return session.query(body.toString(), 'TabSeparated');
  }
  parameters.delete('query');
  const settings = [...parameters].map(([name, value]) => `${name} = ${value}`).join(', ');
  const file = path.join(directory, 'body');
  fs.writeFileSync(file, request.headers['content-encoding'] === 'gzip' ? zlib.gunzipSync(body) : body);
  return session.query(`${insert[1]} FROM INFILE '${file}' ${settings && `SETTINGS ${settings}`} FORMAT ${insert[2]}`);
}

http.createServer((request, response) => {
  const chunks = [];
  request.on('data', chunk => chunks.push(chunk)).on('end', () => {
    try {
      response.end(answer(request, Buffer.concat(chunks)));
    } catch (error) {
      response.writeHead(500).end(error.message);
    }
  });
}).listen(Number(port), '127.0.0.1');
