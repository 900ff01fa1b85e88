version: "2"

linters:
  default: standard
  enable:
    - depguard
  settings:
    depguard:
      rules:
        unsafe:
          files:
            - $all
            - "!**/internal/memory/**"
            - "!**/internal/kernel/**"
            - "!**/internal/vector/**"
            - "!**/internal/hashtable/**"
            - "!**/internal/segment/**"
          deny:
            - pkg: unsafe
              desc: use memory.String, memory.Bytes or memory.Cast
        scenario:
          files: ["**/internal/scenario/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tenondb/tenon/internal/scenario
          deny:
            - pkg: github.com/tenondb/tenon
              desc: the driver is a client, and shares no code with what it checks
        # Imports point down this list, never up: each rule keeps one layer out
        # of all those below it. Tests may reach up, to run SQL.
        sqltest:
          files: ["**/internal/**", "!$test", "!**/internal/sqltest/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/sqltest
        shell:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/shell
        server:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/server
        httpapi:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/httpapi
        pgwire:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/pgwire
        druid:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/druid
        cluster:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/cluster
        stream:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/stream
        engine:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/engine
        explain:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine,explain}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/explain
        liveview:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine,explain,liveview}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/liveview
        admission:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine,explain,liveview,admission}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/admission
        optimize:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine,explain,liveview,admission,optimize}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/optimize
        bind:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine,explain,liveview,admission,optimize,bind}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/bind
        parse: # catalog keeps a view's query as text, and parse imports only sqlerr
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine,explain,liveview,admission,optimize,bind,parse,catalog}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/parse
        exec:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine,explain,liveview,admission,optimize,bind,parse,exec}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/exec
        joincache:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine,explain,liveview,admission,optimize,bind,parse,exec,joincache}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/joincache
        join:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine,explain,liveview,admission,optimize,bind,parse,exec,joincache,join}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/join$
        store:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine,explain,liveview,admission,optimize,bind,parse,exec,joincache,join,store}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/store
        table:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine,explain,liveview,admission,optimize,bind,parse,exec,joincache,join,store,table}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/table
        spill:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine,explain,liveview,admission,optimize,bind,parse,exec,joincache,join,store,table,spill}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/spill
        order:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine,explain,liveview,admission,optimize,bind,parse,exec,joincache,join,store,table,spill,order}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/order
        plan:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine,explain,liveview,admission,optimize,bind,parse,exec,joincache,join,store,table,spill,order,plan}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/plan
        catalog:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine,explain,liveview,admission,optimize,bind,parse,exec,joincache,join,store,table,spill,order,plan,catalog}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/catalog
        segment:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine,explain,liveview,admission,optimize,bind,parse,exec,joincache,join,store,table,spill,order,plan,catalog,segment}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/segment
        format:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine,explain,liveview,admission,optimize,bind,parse,exec,joincache,join,store,table,spill,order,plan,catalog,segment,format}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/format
        stats:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine,explain,liveview,admission,optimize,bind,parse,exec,joincache,join,store,table,spill,order,plan,catalog,segment,format,stats}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/stats
        hashtable:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine,explain,liveview,admission,optimize,bind,parse,exec,joincache,join,store,table,spill,order,plan,catalog,segment,format,stats,hashtable}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/hashtable
        expr:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine,explain,liveview,admission,optimize,bind,parse,exec,joincache,join,store,table,spill,order,plan,catalog,segment,format,stats,hashtable,expr}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/expr
        vector:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine,explain,liveview,admission,optimize,bind,parse,exec,joincache,join,store,table,spill,order,plan,catalog,segment,format,stats,hashtable,expr,vector,types}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/vector
            - pkg: github.com/tenondb/tenon/internal/types
        kernel:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine,explain,liveview,admission,optimize,bind,parse,exec,joincache,join,store,table,spill,order,plan,catalog,segment,format,stats,hashtable,expr,vector,types,kernel}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/kernel
        remote:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine,explain,liveview,admission,optimize,bind,parse,exec,joincache,join,store,table,spill,order,plan,catalog,segment,format,stats,hashtable,expr,vector,types,kernel,remote}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/remote
        parallel:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine,explain,liveview,admission,optimize,bind,parse,exec,joincache,join,store,table,spill,order,plan,catalog,segment,format,stats,hashtable,expr,vector,types,kernel,remote,parallel}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/parallel
        vfs:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine,explain,liveview,admission,optimize,bind,parse,exec,joincache,join,store,table,spill,order,plan,catalog,segment,format,stats,hashtable,expr,vector,types,kernel,remote,parallel,vfs}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/vfs
        password:
          files: ["**/internal/**", "!$test", "!**/internal/{sqltest,shell,server,httpapi,pgwire,druid,cluster,stream,engine,explain,liveview,admission,optimize,bind,parse,exec,joincache,join,store,table,spill,order,plan,catalog,segment,format,stats,hashtable,expr,vector,types,kernel,remote,parallel,vfs,password}/**"]
          deny:
            - pkg: github.com/tenondb/tenon/internal/password

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
